"""Asks for the next run after `time`. The callback plugin picks the period from the result."""

from __future__ import annotations

import re

from ansible.module_utils.basic import AnsibleModule


def main() -> None:
    module = AnsibleModule({"time": {"type": "str", "required": True}}, supports_check_mode=True)
    period = module.params["time"]
    if not re.fullmatch(r"0|([0-9]+(ms|[hms]))+", period):
        module.fail_json(msg=f'time is "{period}"; write whole hours, minutes and seconds, as in 1h30m or 45s')
    module.exit_json(changed=False, period=period)


if __name__ == "__main__":
    main()
