"""Files on disk: finding, reading, publishing and watching them."""
