"""What only an operator's dashboard asks for. Every answer is bounded, whatever the history."""
