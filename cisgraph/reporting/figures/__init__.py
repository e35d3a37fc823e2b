"""Figures as SVG: plain values in, markup out.

They use presentation attributes only, so a saved figure needs no style sheet and a page's
Content-Security-Policy need allow no inline style.
"""
