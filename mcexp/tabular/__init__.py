"""Tables as people save them: the one reader of logs, transition lists and policy files."""
