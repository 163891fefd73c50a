"""Learning under governance: reflection, directives, compression and the digest."""
