"""Commands that run a server, and that put the store behind one."""

COMMANDS = {"Serving": {"serve": "serve:serve", "lock": "lock:lock", "unlock": "lock:unlock"}}
