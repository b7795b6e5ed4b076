"""Required processing in images and video: every frame, every target."""
