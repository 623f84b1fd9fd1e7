"""Freezes sipnn into a MicroPython firmware: `include("path/to/sipnn/manifest.py")` in its manifest."""

# ruff: noqa: F821
import json

with open("package.json") as file:
    listing = json.load(file)

metadata(description="Neural-network inference", version=listing["version"])
package("sipnn", [path.removeprefix("sipnn/") for path, _ in listing["urls"]], base_path="firmware", opt=3)
