OWNERS = {"sales": "ana"}
OWNER = OWNERS["finance"]
