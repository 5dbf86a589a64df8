"""Finds the names that C source declares at file scope."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Iterator, Union

TOKEN = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.?\d[\w.]*|\w+|->|\S""", re.S)
CLOSERS = {"(": ")", "[": "]", "{": "}"}
TAG_WORDS = ("struct", "union", "enum")
# Their parentheses hold no declarator.
DECORATIONS = ("__attribute__", "__asm__", "__typeof__", "_Alignas", "_Static_assert")


@dataclass
class Group:
    opener: str
    items: list[Item] = field(default_factory=list)


Item = Union[str, Group]


@dataclass
class Names:
    local: set[str] = field(default_factory=set)  # static, typedefs, tags and enumerators
    linked: set[str] = field(default_factory=set)  # mean the same in every file
    members: set[str] = field(default_factory=set)


def is_word(item: Item) -> bool:
    return isinstance(item, str) and item.isidentifier()


def opens(item: Item, opener: str) -> bool:
    return isinstance(item, Group) and item.opener == opener


def nest(text: str) -> list[Item]:
    stack = [Group("")]
    for token in TOKEN.findall(text):
        items = stack[-1].items
        if token in CLOSERS:
            stack.append(Group(token))
            if items and items[-1] in DECORATIONS:
                items.pop()
            else:
                items.append(stack[-1])
        elif token == CLOSERS.get(stack[-1].opener):
            stack.pop()
        else:
            items.append(token)
    return stack[0].items


def split(items: list[Item], separator: str) -> Iterator[list[Item]]:
    part: list[Item] = []
    for item in [*items, separator]:
        if item != separator:
            part.append(item)
        elif part:
            yield part
            part = []


def declarations(items: list[Item]) -> Iterator[list[Item]]:
    """Each declaration, and the head of each function."""
    for run in split(items, ";"):
        start = 0
        for i in range(1, len(run)):
            if opens(run[i], "{") and opens(run[i - 1], "(") and "=" not in run[start:i]:
                yield run[start:i]
                start = i + 1
        if run[start:]:
            yield run[start:]


def declared_name(declarator: list[Item]) -> str | None:
    name = None
    for item in declarator:
        if isinstance(item, str):
            if item in ("=", ":"):
                break
            name = item if is_word(item) else name
        elif item.opener == "{":
            name = None
        elif item.opener == "(" and item.items[:1] == ["*"]:
            return declared_name(item.items)
        else:
            break
    return name


def declared_names(declaration: list[Item]) -> set[str]:
    return set(filter(None, map(declared_name, split(declaration, ","))))


def add_type_bodies(declaration: list[Item], names: Names) -> None:
    for i, body in enumerate(declaration):
        head = declaration[max(i - 2, 0):i]
        keywords = [item for item in head if item in TAG_WORDS]
        if not (isinstance(body, Group) and body.opener == "{" and keywords):
            continue
        if head[-1] not in TAG_WORDS:
            names.local.add(str(head[-1]))
        if keywords[-1] == "enum":
            names.local |= declared_names(body.items)
            continue
        for member in split(body.items, ";"):
            names.members |= declared_names(member)
            add_type_bodies(member, names)


def add_names(preprocessed: str, names: Names) -> None:
    for declaration in declarations(nest(re.sub(r"^ *#.*", "", preprocessed, flags=re.M))):
        add_type_bodies(declaration, names)
        # `typedef struct x x` may stand in many headers, and names one type in all.
        is_forward = declaration[:2] == ["typedef", "struct"] and declaration[2:3] == declaration[3:]
        is_local = ("static" in declaration or "typedef" in declaration) and not is_forward
        (names.local if is_local else names.linked).update(declared_names(declaration))


def rename(text: str, aliases: dict[str, str]) -> str:
    """Replaces identifiers, except in comments, in strings, and after `.` or `->`."""
    previous = ""

    def replace(match: re.Match[str]) -> str:
        nonlocal previous
        token, is_member, previous = match[0], previous in (".", "->"), match[0]
        return token if is_member else aliases.get(token, token)

    return TOKEN.sub(replace, text)
