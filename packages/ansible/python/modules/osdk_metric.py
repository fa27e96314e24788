"""Creates or changes a Prometheus metric. The callback plugin picks the change from the result."""

from __future__ import annotations

import math
import re
import time
from typing import Any

from ansible.module_utils.basic import AnsibleModule

NUMBER, FLAG = {"type": "float"}, {"type": "bool"}
TYPES = {
    "counter": {"increment": FLAG, "add": NUMBER},
    "gauge": {
        "increment": FLAG,
        "decrement": FLAG,
        "add": NUMBER,
        "subtract": NUMBER,
        "set": NUMBER,
        "set_to_current_time": FLAG,
    },
    "histogram": {"observe": NUMBER},
    "summary": {"observe": NUMBER},
}
ARGUMENTS = {
    "name": {"type": "str", "required": True},
    "description": {"type": "str", "required": True},
    # Where the Operator SDK listens. Nothing is sent there.
    "address": {"type": "str"},
    **{name: {"type": "dict", "options": options} for name, options in TYPES.items()},
}


def change_of(given: dict[str, Any]) -> dict[str, float]:
    """Of several, the first counts, as in the Operator SDK."""
    for option, factor in [("increment", 1), ("decrement", -1), ("add", 1), ("subtract", -1)]:
        if given.get(option):
            return {"add": factor * float(given[option])}
    if given.get("set_to_current_time") and not given.get("set"):
        return {"set": time.time()}
    return {option: given[option] for option in ("set", "observe") if given.get(option) is not None}


def main() -> None:
    module = AnsibleModule(ARGUMENTS)
    name, types = module.params["name"], [each for each in TYPES if module.params[each] is not None]
    if len(types) != 1:
        module.fail_json(msg=f"give exactly one of {', '.join(TYPES)}")
    if not re.fullmatch(r"[a-zA-Z_:][a-zA-Z0-9_:]*", name):
        module.fail_json(msg=f'"{name}" is no name for a metric; use letters, digits and "_"')
    change = change_of(module.params[types[0]])
    if not all(map(math.isfinite, change.values())):
        module.fail_json(msg="the value must be a finite number")
    if types[0] == "counter" and change.get("add", 0) < 0:
        module.fail_json(msg="a counter cannot decrease; use a gauge")
    metric = {"name": name, "help": module.params["description"], "type": types[0], **change}
    module.exit_json(changed=True, metric=metric)


if __name__ == "__main__":
    main()
