"""A failure, as read from a report or seen in a run."""

from msgspec import Struct


class Place(Struct, frozen=True, order=True):
    file: str  # relative to the tree
    line: int
    function: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Frame(Struct, frozen=True, kw_only=True):
    function: str = ""  # qualified, without parameters
    file: str = ""  # relative to the tree if `in_tree`, else as the report gave it
    line: int = 0
    column: int = 0
    module: str = ""  # with `offset`, what an unsymbolized frame has
    offset: int = 0
    in_tree: bool = False

    @property
    def place(self) -> Place:
        return Place(self.file, self.line, self.function)


class Access(Struct, frozen=True, kw_only=True):
    """A bad memory access, against the bounds of the nearest object."""

    write: bool = False
    size: int = 0  # bytes; 0 if the report does not say
    offset: int | None = None  # from the object's start; negative is before it
    object_size: int | None = None
    object_name: str = ""  # of a stack or global variable


class Failure(Struct, frozen=True, kw_only=True):
    # AddressSanitizer's own label (heap-buffer-overflow, heap-use-after-free, double-free, stack-overflow, ...),
    # or: null-dereference, wild-access, bad-free, memory-leak, division-by-zero, integer-overflow, invalid-shift,
    # index-out-of-bounds, undefined-behavior, uninitialized-value, out-of-memory, assertion-failure, abort, hang,
    # data-race, failed-check, or for any other exception its name after "uncaught", such as uncaught-value-error.
    kind: str
    message: str = ""  # the report's own headline
    frames: tuple[Frame, ...] = ()  # innermost first; for a leak, the allocation of the first direct leak
    allocated_at: tuple[Frame, ...] = ()
    freed_at: tuple[Frame, ...] = ()
    raced_at: tuple[Frame, ...] = ()  # the other thread's access
    access: Access | None = None
    leaked: int = 0  # allocations
    sanitizer: str = ""  # the -fsanitize= name that shows this failure, such as address or shift-exponent
    compiler: str = ""  # gcc or clang, if the report gives it away
    language: str = ""  # python, javascript, go or java; empty for C and C++
    error: str = ""  # the class of an exception
    note: str = ""  # a sentence for the engineer, if the frames were placed by their functions' names

    @property
    def own_frames(self) -> tuple[Frame, ...]:
        return tuple(frame for frame in self.frames if frame.in_tree)

    @property
    def stack(self) -> tuple[Place, ...]:
        """Where its own frames are, the innermost first."""
        return tuple(frame.place for frame in self.own_frames)

    @property
    def headline(self) -> str:
        own = self.own_frames
        return f"{self.kind} in {own[0].function} ({own[0].place})" if own else self.kind
