"""Choose a model, try it, and keep the choice. Nothing is sent before the form is confirmed."""

import asyncio
import os

from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.model.providers import PROVIDERS, WHAT_IT_ADDS, Provider
from workbench.model.trial import tried
from workbench.settings import overriding_variables, read_settings, save_model, settings_path
from workbench_widgets.base import BaseApp
from workbench_widgets.dialogs.form import Field, Form
from workbench_widgets.dialogs.menu import Choice, Menu

NO_KEY = "none"  # is kept for a server that needs none, so that it is not sent OPENAI_API_KEY


async def set_up_model(app: BaseApp) -> None:
    choices = [Choice(one, one.name, "" if one.key_variable else "on this machine") for one in PROVIDERS]
    about = f"{WHAT_IT_ADDS} Its server is sent your source, inputs and values."
    provider = await app.push_screen_wait(Menu("Set up a model", choices, about=about))
    if provider is None:
        return

    async def take(values: list[str]) -> None:
        app.tell(await asyncio.to_thread(_tried_and_kept, provider, *map(str.strip, values)))

    about = f"It is tried with one small request that holds nothing of yours, and then kept in {settings_path()}."
    await app.push_screen_wait(Form(provider.name, about, _fields(provider), take))


def _fields(provider: Provider) -> list[Field]:
    fields = [
        Field("Model", advice=f"Its name, as {provider.name} spells it. Choose a large one that makes tool calls."),
        Field("Address", provider.base_url, "Any server with OpenAI's chat API will do."),
    ]
    if provider.key_variable:
        fields.append(Field("Key", advice=f"If it is left empty, {provider.key_variable} is used.", is_secret=True))
    else:
        context = str(provider.context_tokens or "")
        fields.append(Field("Context", context, "In tokens, as the server is set. A repair wants 32768 or more."))
    return fields


def _tried_and_kept(provider: Provider, name: str, address: str, last: str) -> str:
    if not name or not address.startswith(("http://", "https://")):
        raise BadInput("It needs a model's name, and an address that starts with http:// or https://.")
    model = replace(read_settings().model, name=name, base_url=address, api_key=NO_KEY, context_tokens=None)
    if provider.key_variable:
        model = replace(model, api_key=last or os.environ.get(provider.key_variable, ""))
        if not model.api_key:
            raise BadInput(f"There is no key here, and none in {provider.key_variable}.")
    elif last:
        if not (last.isascii() and last.isdigit()):
            raise BadInput("The context is a number of tokens.")
        model = replace(model, context_tokens=int(last))
    how = tried(model)
    save_model(model)
    if overriding := overriding_variables():
        return f"{name} is kept, but is not used while these are set: {', '.join(overriding)}."
    return f"{name} is set up: {how}."
