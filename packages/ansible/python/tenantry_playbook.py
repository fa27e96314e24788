"""Runs ansible-playbook, with changes for which a plugin would be loaded too late."""

from __future__ import annotations

import contextlib
import json
import os
import re
import sys
from types import SimpleNamespace
from typing import Any

import yaml
from ansible.cli.playbook import main
from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib
from ansible.plugins.action import ActionBase
from ansible.utils import display

from tenantry_channel import send
from tenantry_sdk import find_files_of_image

# In an INI inventory or an environment file.
ASSIGNED = re.compile(r"""=[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(\S+))""")


def values_in(text: str) -> list[str]:
    values = [text, *(line.strip() for line in text.splitlines())]
    values += ["".join(groups) for groups in ASSIGNED.findall(text)]
    # Nodes need no constructor, so Ansible's tags do no harm.
    with contextlib.suppress(yaml.YAMLError):
        nodes, seen = list(yaml.compose_all(text, yaml.SafeLoader)), set()
        while nodes:
            node = nodes.pop()
            if isinstance(node, yaml.ScalarNode):
                values.append(node.value)
            elif node not in seen:
                seen.add(node)
                nodes += [value for _, value in node.value] if isinstance(node, yaml.MappingNode) else node.value
    return values


def report_vaults(known: list[str]) -> None:
    """Tells src/vaults.ts what each vault holds, before Ansible can print it.

    The `known` vaults are opened as soon as there is a password, since a task may open one by other means.
    """
    decrypt, set_secrets = VaultLib.decrypt_and_get_vault_id, DataLoader.set_vault_secrets
    reported: set[bytes] = set()

    def decrypt_and_report(*args: Any, **kwargs: Any) -> Any:
        result = decrypt(*args, **kwargs)
        if result[0] not in reported:
            send(type="vault-values", values=values_in(result[0].decode(errors="replace")))
            reported.add(result[0])
        return result

    def set_secrets_and_open(loader: DataLoader, vault_secrets: Any) -> None:
        set_secrets(loader, vault_secrets)
        for index, ciphertext in enumerate(known if vault_secrets else []):
            with contextlib.suppress(AnsibleError, ValueError):
                VaultLib(vault_secrets).decrypt(ciphertext)
                send(type="vault-read", index=index)

    VaultLib.decrypt_and_get_vault_id = decrypt_and_report
    DataLoader.set_vault_secrets = set_secrets_and_open


def use_private_home() -> None:
    """On a local connection, Ansible takes `~` for the account's home whatever HOME says, and that home is closed."""
    expand = ActionBase._remote_expand_user

    def expand_locally(action: ActionBase, path: str, *args: Any, **kwargs: Any) -> Any:
        is_local = action._connection.transport == "local"
        return expand(action, os.path.expanduser(path) if is_local else path, *args, **kwargs)

    ActionBase._remote_expand_user = expand_locally


def keep_lines_whole() -> None:
    """Older releases break warnings at 79 columns, and half a secret would get past the masking."""
    vars(display)["textwrap"] = SimpleNamespace(wrap=lambda text, *_, **__: [text.strip()])


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as vaults:
        report_vaults(json.load(vaults))
    use_private_home()
    find_files_of_image()
    keep_lines_whole()
    sys.argv[:2] = ["ansible-playbook"]
    main()
