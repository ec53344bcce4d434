"""Random and mutated messages of any type, made from its descriptor."""

import math
from collections import defaultdict

from google.protobuf.descriptor import FieldDescriptor as Field

EDGE_NUMBERS = [math.nan, math.inf, -math.inf, 0.0, -0.0, -1, 5e-324, 1e-45, 1e-30, 1e-9, 1e-6]
EDGE_NUMBERS += [1e6, 1e9, -1e9, 1e9 + 1, 2**31, 1e12, 1e19, 3.4e38, -3.4e38, 1.7e308, -1.7e308]
PLAIN_NUMBERS = [0, 0.25, 0.5, 1, 1, 2, 3, 4, 6, 10, 24, -2]
EDGE_INTEGERS = [-1, 255, 1025, 65_536, 2**31 - 1, -(2**31), 2**32 - 1, 2**63 - 1, -(2**63)]
EDGE_TEXTS = [
    "",
    " ",
    "/",
    "a//b",
    "..",
    "*",
    "\0",
    "a\nb",
    "%s%n",
    "\"'\\",
    "é" * 600,
    "\U0001f3ac",
]
EDGE_TEXTS += ['["', '[""]', "location[-1]", "location[99999999999]", "main/", "x" * 5000]
INTEGER_BOUNDS = {
    Field.CPPTYPE_INT32: range(-(2**31), 2**31),
    Field.CPPTYPE_INT64: range(-(2**63), 2**63),
    Field.CPPTYPE_UINT32: range(2**32),
    Field.CPPTYPE_UINT64: range(2**64),
}
DEEPEST = 5


def is_map(field):
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def is_list(message, field):
    return hasattr(getattr(message, field.name), "extend")


def parts_of(message):
    """It and all the messages within it."""
    yield message
    for field, value in message.ListFields():
        if is_map(field):
            children = [value[key] for key in sorted(value)]
        else:
            children = value if is_list(message, field) else [value]
        for child in children if field.message_type else ():
            if hasattr(child, "ListFields"):
                yield from parts_of(child)


def copy_of(message):
    return type(message).FromString(message.SerializeToString())


class Generator:
    """Borrows names and whole parts from `samples`, so that much of what it makes is valid."""

    def __init__(self, dice, samples):
        self.dice = dice
        self.parts = defaultdict(list)
        texts = defaultdict(set)
        for part in (part for sample in samples for part in parts_of(sample)):
            self.parts[part.DESCRIPTOR.full_name].append(part)
            for field, value in part.ListFields():
                if field.type == Field.TYPE_STRING:
                    texts[field.name].update([value] if isinstance(value, str) else value)
        self.texts = {name: sorted(values) for name, values in texts.items()}
        self.all_texts = sorted(set().union(*texts.values()))

    def random(self, message_class):
        message = message_class()
        self._fill(message, 0)
        return message

    def mutated(self, original):
        message = copy_of(original)
        for _ in range(self.dice.choice([1, 1, 1, 2, 3])):
            part = self.dice.choice(list(parts_of(message)))
            present = [field for field, _ in part.ListFields()]
            fields = present if present and self._chance(0.4) else part.DESCRIPTOR.fields
            if fields:
                self._change(part, self.dice.choice(list(fields)))
        return message

    def _chance(self, share):
        return self.dice.random() < share

    def _change(self, message, field):
        value = getattr(message, field.name)
        if self._chance(0.1):
            message.ClearField(field.name)
        elif is_list(message, field) and value and self._chance(0.8):
            at = self.dice.randrange(len(value))
            if not field.message_type and self._chance(0.7):
                value[at] = self._scalar(field, 0.6)
            elif self._chance(0.5):
                value.extend([value[at]])
            else:
                del value[at]
        else:
            self._set(message, field, 2, 0.5)

    def _fill(self, message, depth):
        known = self.parts.get(message.DESCRIPTOR.full_name)
        if depth and known and self._chance(0.7):
            message.CopyFrom(self.dice.choice(known))
            return
        fields = list(message.DESCRIPTOR.fields)
        for oneof in message.DESCRIPTOR.oneofs:
            kept = self.dice.choice(list(oneof.fields))
            fields = [f for f in fields if f.containing_oneof is not oneof or f is kept]
        for field in fields if depth < DEEPEST else ():
            # The first field tends to say what the message is about.
            if self._chance(0.9 if field is fields[0] else 0.35):
                self._set(message, field, depth + 1, 0.2)

    def _set(self, message, field, depth, edginess):
        value = getattr(message, field.name)
        if is_map(field):
            key, entry = field.message_type.fields
            name = self._scalar(key, edginess)
            if entry.message_type:
                self._fill(value[name], depth)
            else:
                value[name] = self._scalar(entry, edginess)
        elif is_list(message, field):
            del value[:]
            is_number = field.type in (Field.TYPE_FLOAT, Field.TYPE_DOUBLE)
            for _ in range(self.dice.choice([1, 2, 3, 3, 3, 4] if is_number else [1, 1, 2])):
                if field.message_type:
                    self._fill(value.add(), depth)
                else:
                    value.append(self._scalar(field, edginess))
        elif field.message_type:
            value.SetInParent()
            self._fill(value, depth)
        else:
            setattr(message, field.name, self._scalar(field, edginess))

    def _scalar(self, field, edginess):
        choice, edgy = self.dice.choice, self._chance(edginess)
        if field.type == Field.TYPE_STRING:
            if edgy and self._chance(0.5):
                return choice(EDGE_TEXTS)
            return choice(self.all_texts if edgy else self.texts.get(field.name, self.all_texts))
        if field.type == Field.TYPE_BYTES:
            return self.dice.randbytes(choice([0, 1, 40]))
        if field.type == Field.TYPE_BOOL:
            return self._chance(0.7)
        if field.type == Field.TYPE_ENUM:
            known = [value.number for value in field.enum_type.values]
            return choice([-1, max(known) + 1, 2**31 - 1] if edgy else known)
        if bounds := INTEGER_BOUNDS.get(field.cpp_type):
            return choice([n for n in EDGE_INTEGERS if n in bounds] if edgy else range(8))
        return choice(EDGE_NUMBERS if edgy else PLAIN_NUMBERS)
