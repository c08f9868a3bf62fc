"""Every installed plugin, with its defaults, passes the conformance check of its kind."""

from scoreboard import Scoreboard

import critica
from critica import testing

board = Scoreboard()
for plugin in critica.plugins().plugins:
    try:
        getattr(testing, f"check_{plugin.kind}")(plugin.name)
        outcome = "conforms"
    except AssertionError as fault:
        outcome = str(fault)
    board.check(f"{plugin.kind} {plugin.name}", "conforms", outcome, outcome == "conforms")
board.finish()
