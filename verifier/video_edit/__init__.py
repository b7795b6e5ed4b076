"""The containment check for videos, animations and folders of frames.

`masks`, `timeline` and `framing` turn the inputs into `Shot`s. `protected`, `order`, `presence` and `steadiness` each
watch those go by and write what they find into one `TrackLog`. `sound` is checked apart.
"""
