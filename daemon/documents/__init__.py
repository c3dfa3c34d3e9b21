"""Reading documents in a process of their own, with OCR, within limits of time and memory."""
