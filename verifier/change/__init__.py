"""One model of change: `candidate = frame(source) + noise + change`.

`frame` fits what the whole picture went through, `planes` measures what is left, `noise` says how much of that is
usual for the pair, `map` scores the rest, and `places` groups it. Nothing here knows of contracts or verdicts.
"""
