def parse_item(item):
    parts = item.split("=", 1)
    return parts[0].strip(), parts[1].strip()


def parse(line):
    style = {}
    for item in line.split(","):
        name, value = parse_item(item)
        style[name] = value
    return style
