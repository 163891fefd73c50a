"""The operations. Each one authorises, decides and commits."""
