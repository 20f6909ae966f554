"""The demonstration: stand-in materials made from the AT&T faces, and studies that use them."""
