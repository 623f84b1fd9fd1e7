"""Which files are sound, by their names."""

from pathlib import Path

from sipnn_tools.samples.folders import files_in

READABLE = (".aif", ".aiff", ".flac", ".mp3", ".ogg", ".opus", ".wav", ".wave")
UNREADABLE = (".3gp", ".aac", ".amr", ".m4a", ".webm", ".wma")  # as phones and browsers record


def holds_sound(path: Path) -> bool:
    suffixes = READABLE + UNREADABLE
    return bool(files_in(path, suffixes)) if path.is_dir() else path.suffix.lower() in suffixes
