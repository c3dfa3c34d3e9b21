"""Arabic text: folding, stems, reduction, language, dates and noise."""
