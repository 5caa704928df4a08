"""The game day and the soak. docs/game-day.md describes both."""
