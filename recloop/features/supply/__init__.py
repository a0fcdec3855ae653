"""What is on offer where items come and go, whether a catalogue, creators or the users bring them."""
