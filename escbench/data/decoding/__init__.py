"""From a file to blocks of samples, whatever its format. `audio.py` is the way in."""
