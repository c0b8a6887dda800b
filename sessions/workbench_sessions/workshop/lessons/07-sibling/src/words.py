class SplitError(Exception):
    pass


def read_bare(line, at):
    word = ""
    while at < len(line) and line[at] != " ":
        if line[at] == "\\":
            at += 1
        word += line[at]
        at += 1
    return word, at


def read_quoted(line, at):
    word = ""
    while at < len(line):
        if line[at] == '"':
            return word, at + 1
        if line[at] == "\\":
            at += 1
        word += line[at]
        at += 1
    raise SplitError("a quote is not closed")


def split(line):
    words, at = [], 0
    while at < len(line):
        if line[at] == " ":
            at += 1
            continue
        word, at = read_quoted(line, at + 1) if line[at] == '"' else read_bare(line, at)
        words.append(word)
    return words
