"""Turns the contract's descriptors, on standard input, into the Markdown of docs/api.md."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
    MethodOptions,
    ServiceDescriptorProto,
)

INTRODUCTION = """\
<!-- Generated from proto/stillframe/v1 by `integration-tests/suites/contract reference`. Do not edit. -->

# API reference

This is the gRPC package `stillframe.v1`. To see it at work, follow [the walk with grpcurl](grpcurl.md). Fields have
their protobuf names, which JSON writes in camel case. [Compatibility](compatibility.md) says what may change."""

# Where a declaration is in its file: the numbers of descriptor fields, each followed by an index.
Location = tuple[int, ...]


class File:
    """One `.proto` file, whose methods each give blocks of Markdown."""

    def __init__(self, descriptor: FileDescriptorProto) -> None:
        self.descriptor = descriptor
        self.name = descriptor.name.rpartition("/")[2]
        self.comments = {tuple(it.path): it.leading_comments for it in descriptor.source_code_info.location}

    def comment(self, location: Location) -> str:
        return "\n".join(line.strip() for line in self.comments[location].strip().splitlines())

    def services(self) -> Iterator[str]:
        for index, service in enumerate(self.descriptor.service):
            location = (FileDescriptorProto.SERVICE_FIELD_NUMBER, index)
            yield f"### {service.name}"
            yield self.comment(location)
            yield table(["RPC", "Takes", "Gives", "Read-only token", "Does"], self.methods(service, location))

    def methods(self, service: ServiceDescriptorProto, location: Location) -> Iterator[list[str]]:
        for index, method in enumerate(service.method):
            yield [
                f"`{method.name}`",
                "stream " * method.client_streaming + link(method.input_type),
                "stream " * method.server_streaming + link(method.output_type),
                "yes" if method.options.idempotency_level == MethodOptions.NO_SIDE_EFFECTS else "no",
                self.comment((*location, ServiceDescriptorProto.METHOD_FIELD_NUMBER, index)),
            ]

    def types(self) -> Iterator[str]:
        for index, message in enumerate(self.descriptor.message_type):
            yield from self.message(message, (FileDescriptorProto.MESSAGE_TYPE_FIELD_NUMBER, index))
        for index, enum in enumerate(self.descriptor.enum_type):
            yield from self.enum(enum, (FileDescriptorProto.ENUM_TYPE_FIELD_NUMBER, index))

    def message(self, message: DescriptorProto, location: Location) -> Iterator[str]:
        if message.enum_type or not all(it.options.map_entry for it in message.nested_type):
            sys.exit(f"{message.name} declares a type inside itself, which the reference cannot show. Move it out.")
        yield f"### {message.name}"
        yield self.comment(location)
        if message.field:
            yield table(["Field", "Number", "Type", "Meaning"], self.fields(message, location))

    def fields(self, message: DescriptorProto, location: Location) -> Iterator[list[str]]:
        introduced = set()
        for index, field in enumerate(message.field):
            name = f"`{field.name}`"
            if field.HasField("oneof_index") and not field.proto3_optional:
                name = f"↳ {name}"
                if field.oneof_index not in introduced:
                    introduced.add(field.oneof_index)
                    meaning = self.comment((*location, DescriptorProto.ONEOF_DECL_FIELD_NUMBER, field.oneof_index))
                    yield [f"`{message.oneof_decl[field.oneof_index].name}`", "", "one of", meaning]
            meaning = self.comment((*location, DescriptorProto.FIELD_FIELD_NUMBER, index))
            yield [name, str(field.number), field_type(field, message), meaning]

    def enum(self, enum: EnumDescriptorProto, location: Location) -> Iterator[str]:
        yield f"### {enum.name}"
        yield self.comment(location)
        rows = [
            [f"`{it.name}`", str(it.number), self.comment((*location, EnumDescriptorProto.VALUE_FIELD_NUMBER, index))]
            for index, it in enumerate(enum.value)
        ]
        yield table(["Value", "Number", "Meaning"], rows)


def field_type(field: FieldDescriptorProto, message: DescriptorProto) -> str:
    for entry in message.nested_type:
        if field.type_name.endswith(f".{message.name}.{entry.name}"):
            key, value = entry.field
            return f"map from {field_type(key, entry)} to {field_type(value, entry)}"
    scalar = FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()
    name = link(field.type_name) if field.type_name else scalar
    if field.label == FieldDescriptorProto.LABEL_REPEATED:
        return f"repeated {name}"
    return f"optional {name}" if field.proto3_optional else name


def link(name: str) -> str:
    """A link to the heading of a type, a service or a file."""
    heading = name.removeprefix(".stillframe.v1.")
    return f"[{heading}](#{heading.lower().replace('.', '')})"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(re.sub(r"\s+", " ", cell).replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(headings), "|---" * len(headings) + "|", *map(line, rows)])


def page(files: Sequence[File]) -> Iterator[str]:
    services = [service.name for file in files for service in file.descriptor.service]
    with_types = [file for file in files if file.descriptor.message_type or file.descriptor.enum_type]
    yield INTRODUCTION
    contents = [
        ["RPCs", ", ".join(map(link, services))],
        ["Why a call failed", link("Reason")],
        ["Messages and enums", ", ".join(link(file.name) for file in with_types)],
    ]
    yield table(["For", "See"], contents)
    yield "## Services"
    for file in files:
        yield from file.services()
    for file in with_types:
        yield f"## {file.name}"
        yield from file.types()


if __name__ == "__main__":
    descriptors = FileDescriptorSet.FromString(sys.stdin.buffer.read()).file
    blocks = page([File(it) for it in sorted(descriptors, key=lambda it: it.name)])
    sys.stdout.buffer.write(("\n\n".join(blocks) + "\n").encode())
