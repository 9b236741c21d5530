"""What the compiler and the runner share. Standard library only."""
