"""Lays out totals as text, largest first."""


def render(totals):
    rows = sorted(totals.items(), key=lambda row: -row[1])
    return "\n".join(f"{name:<8}{cents / 100:>8.2f}" for name, cents in rows)
