"""Prints the graph of a fictional furniture maker, shaped as companies publish theirs.

Usage: python benches/firm/make.py > firm.ttl

`questions.jsonl` asks about it. Both were written by a language model, to tune the cold start on.
"""

import itertools
import random

PREFIXES = """@prefix : <https://example.org/firm/data/> .
@prefix v: <https://example.org/firm/vocabulary#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
FIRST = "Alma Bruno Cleo Dario Edith Farid Greta Hugo Ilse Jonas Kira Lars Mina Nils Oda Pavel".split()
LAST = (
    "Achter Bexley Corvin Dunmore Eskola Farrow Galvan Holub Ibarra Jessop Kovar Lindqvist Marlowe Novak Orsini Pruitt "
    "Quiroga Rasmus Sorley Tamura Ulrich Vance Wexford Yarrow Zeller Ansel Brixey Calloway Dray Ellery Fenwick Gorse"
).split()
TEAMS = ["Design", "Purchasing", "Logistics", "Customer Care", "Quality Assurance"]
TITLES = ["Engineer", "Buyer", "Analyst", "Technician", "Coordinator"]
LINES = ["Armchair", "Bookcase", "Desk", "Lamp", "Stool", "Wardrobe", "Bench", "Mirror"]
STYLES = ["Nordic", "Compact", "Heritage", "Urban", "Coastal", "Studio"]
COUNTRIES = {
    "Norway": ["Bergen", "Oslo"],
    "Portugal": ["Porto", "Braga"],
    "Poland": ["Gdansk", "Poznan"],
    "Italy": ["Udine"],
}
TRADES = ["Timber", "Fittings", "Textiles", "Glassworks"]
CLASSES = {
    "Person": None,
    "Employee": "Person",
    "TeamLead": "Employee",
    "Team": None,
    "Item": None,
    "Furniture": "Item",
    "CarePlan": "Item",
    "ProductCategory": None,
    "Vendor": None,
    "Cost": None,
}


def node(name: str, kind: str, label: str | None, /, **facts: str | list[str]) -> str:
    lines = [f":{name} a v:{kind}"] + ([f'rdfs:label "{label}"'] if label else [])
    for relation, values in facts.items():
        if values:
            lines.append(f"v:{relation} {', '.join([values] if isinstance(values, str) else values)}")
    print(" ;\n    ".join(lines) + " .")
    return f":{name}"


def main() -> None:
    rng = random.Random(7)
    print(PREFIXES)
    for name, parent in CLASSES.items():
        print(f"v:{name} a owl:Class" + (f" ; rdfs:subClassOf v:{parent} ." if parent else " ."))
    lines = [node(f"line-{name.lower()}", "ProductCategory", name) for name in LINES]
    teams = [node(f"team-{number}", "Team", name) for number, name in enumerate(TEAMS)]

    staff: list[str] = []
    for number, (first, last) in enumerate(zip(itertools.cycle(FIRST), LAST)):
        is_lead = number < len(teams)
        person = node(
            f"staff-{last.lower()}",
            "TeamLead" if is_lead else "Employee",
            f"{first} {last}",
            worksIn=teams[number % len(teams)],
            hasSupervisor=[] if is_lead else staff[number % len(teams)],
            jobTitle=f'"{rng.choice(TITLES)}"',
            email=f'"{first}.{last}@example.org"',
            phoneNumber=f'"+47 555 {1000 + 37 * number}"',
            hired=f'"{rng.randint(2005, 2024)}-0{rng.randint(1, 9)}-15"^^xsd:date',
            specialty=rng.sample(lines, rng.randint(1, 2)),
        )
        staff.append(person)

    vendors = []
    for number, (last, trade) in enumerate(zip(LAST[::-1], TRADES * 6, strict=False)):
        country = rng.choice(list(COUNTRIES))
        label = f"{last[:4]}wood {trade}"
        city = rng.choice(COUNTRIES[country])
        vendors.append(node(f"vendor-{number}", "Vendor", label, officeCountry=f'"{country}"', officeCity=f'"{city}"'))

    items: list[str] = []
    for number in range(240):
        line, code = rng.randrange(len(LINES)), f"{'KLMNP'[number % 5]}{400 + number}-{rng.randint(10, 99)}"
        name, amount = f"{rng.choice(STYLES)} {LINES[line]}", f"{rng.uniform(20, 900):.2f}"
        cost = node(f"cost-{number}", "Cost", f"{amount} NOK", amount=amount, currency='"NOK"')
        item = node(
            f"item-{number}",
            "Furniture",
            f"{name} ({code})",
            name=f'"{name}"',
            sku=f'"{code}"',
            inCategory=lines[line],
            hasVendor=rng.choice(vendors),
            hasOwner=rng.choice(staff),
            price=cost,
            weight_kg=f"{rng.uniform(1, 60):.1f}",
            height_cm=str(rng.randint(30, 220)),
            durabilityScore=f"{rng.uniform(0.5, 1):.3f}",
            matchesWith=rng.sample(items, min(len(items), rng.randint(0, 2))),
        )
        items.append(item)
    for number, name in enumerate(["Assembly Help", "Repair Cover", "Yearly Polish", "Swap Promise"]):
        cost = node(f"cost-plan-{number}", "Cost", None, amount=f"{99 + 50 * number}.00", currency='"NOK"')
        node(f"plan-{number}", "CarePlan", name, price=cost, covers=rng.sample(items, 25), hasOwner=rng.choice(staff))


if __name__ == "__main__":
    main()
