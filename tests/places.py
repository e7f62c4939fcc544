"""Folders that several test files read."""

from pathlib import Path

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "scripts" / "demo_site"
