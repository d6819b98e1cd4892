"""COOL, CLIPS's object system. The rest of the front end comes in through `language`."""
