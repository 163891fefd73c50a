"""Our entries in hosts' configuration: putting them in, keeping them there, taking them out."""
