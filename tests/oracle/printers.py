"""Run in gdb: prints values as the library's own pretty-printers see them, shaped as --json=v2.

    gdb -batch -x printers.py -ex 'json-at FUNCTION EXPRESSION' -ex run PROGRAM

Each hit prints a line that starts with "json: ". A pointer is "pointer" or "0x0", since addresses
differ from run to run.
"""

import json

import gdb

SMART_POINTERS = ("std::unique_ptr<", "std::shared_ptr<")
KEYED_BY_TEXT = ("std::map<std::", "std::unordered_map<std::")


def members(value, into):
    for field in value.type.strip_typedefs().fields():
        if not hasattr(field, "bitpos") or field.artificial:
            continue
        if field.is_base_class and gdb.default_visualizer(value.cast(field.type)):
            into[field.name.split("<")[0].split("::")[-1]] = convert(value.cast(field.type))
        elif field.is_base_class:
            members(value.cast(field.type), into)
        else:
            into[field.name] = convert(value[field])
    return into


def through_printer(printer, name):
    if not hasattr(printer, "children"):
        text = printer.to_string()
        return text.value().string(length=text.length)
    items = [convert(item) for _, item in printer.children()]
    if name.startswith(("std::optional<", "std::variant<", *SMART_POINTERS)):
        return items[0] if items else "nullopt"
    if getattr(printer, "display_hint", lambda: None)() != "map":
        return items
    pairs = [list(pair) for pair in zip(items[::2], items[1::2], strict=True)]
    has_text_keys = name.startswith(KEYED_BY_TEXT) and "basic_string" in name.split(",")[0]
    return dict(pairs) if has_text_keys else pairs


def convert(value):
    if not isinstance(value, gdb.Value):
        return value
    kind = value.type.strip_typedefs().unqualified()
    if kind.code == gdb.TYPE_CODE_REF:
        return convert(value.referenced_value())
    name = kind.name or ""
    if name.startswith("std::pair<"):
        return [convert(value["first"]), convert(value["second"])]
    if name.startswith("std::array<"):
        return [convert(value["_M_elems"][i]) for i in range(int(kind.template_argument(1)))]
    printer = gdb.default_visualizer(value)
    if printer and name.startswith("std::optional<") and not value["_M_payload"]["_M_engaged"]:
        return "nullopt"
    if printer and name.startswith(("std::optional<", "std::variant<")):
        held = "contained_value" if hasattr(printer, "contained_value") else "_contained_value"
        return convert(getattr(printer, held))
    if printer:
        return through_printer(printer, name)
    if kind.code == gdb.TYPE_CODE_STRUCT:
        return members(value, {})
    if kind.code == gdb.TYPE_CODE_PTR:
        if int(value) and str(kind.target().unqualified()) == "char":
            return value.string()
        return "pointer" if int(value) else "0x0"
    if kind.code == gdb.TYPE_CODE_ENUM:
        return str(value).split("::")[-1]
    return {gdb.TYPE_CODE_BOOL: bool, gdb.TYPE_CODE_FLT: float}.get(kind.code, int)(value)


class Printing(gdb.Breakpoint):
    def __init__(self, function, expression):
        super().__init__(function)
        self.wanted = expression

    def stop(self):
        value = gdb.parse_and_eval(self.wanted)
        if value.type.code == gdb.TYPE_CODE_REF:
            value = value.referenced_value()
        try:
            print("json:", json.dumps(convert(value.cast(value.dynamic_type))))
        except gdb.MemoryError:
            print("json: null")
        return False


class JsonAt(gdb.Command):
    def invoke(self, argument, from_tty):
        Printing(*argument.split(" ", 1))


JsonAt("json-at", gdb.COMMAND_USER)
