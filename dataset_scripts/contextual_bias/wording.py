"""The words of the passages and questions.

`HELD_OUT` serves only the `wording` test config. No training data, of this dataset or another, may borrow
its sentences.
"""

NAMES = (
    *("Alice", "Arthur", "Bill", "Cary", "Diana", "Edwin", "Emma", "Frank"),
    *("Grace", "Henry", "Irene", "Jack", "Laura", "Nina", "Oscar", "Tom"),
)
VERBS = {
    "acquire": ("bought", "ordered", "chose"),
    "observe": ("saw", "photographed"),
    "up": ("rose", "increased"),
    "down": ("fell", "dropped", "decreased"),
    "change": ("changed",),
}
# Singular and plural.
UNITS = {
    "price": ("dollar", "dollars"),
    "length": ("centimeter", "centimeters"),
    "mass": ("gram", "grams"),
    "speed": ("kilometer per hour", "kilometers per hour"),
}
# The noun, and the comparatives in each direction.
DIMENSION_WORDS = {
    "price": {"noun": "price", "more": "higher", "less": "lower"},
    "length": {"noun": "length", "more": "greater", "less": "less"},
    "mass": {"noun": "weight", "more": "greater", "less": "less"},
    "speed": {"noun": "speed", "more": "higher", "less": "lower"},
}

# A phrase is one text, or a text for each dimension. `first` and `second` name the two things in a passage,
# `be` is `was` where a change follows, and `now` is ` now` once something has changed.
Wording = dict[str, str | dict[str, str]]

TRAINING: Wording = {
    # Observations
    "one": "{name} {met} {a_thing}, and the {noun} of {first} {be} {amount}.",
    "two": "{name} {met} {a_thing} and {a_other}. The {noun} of {first} {be} {amount}, "
    "and the {noun} of {second} {be} {second_amount}.",
    "pair": "There are 2 {things}. The {noun} of {first} {be} {amount}.",
    "second_stated": "The {noun} of {second} {be} {amount}.",
    "owned": {
        "price": "{name} {met} {a_thing} for {amount}.",
        "length": "{name} {met} {a_thing} that {be} {amount} long.",
        "mass": "{name} {met} {a_thing} weighing {amount}.",
        "speed": "{name} {met} {a_thing} moving at {amount}.",
    },
    "batch_each": "{name} {met} {count} identical {things}. The {noun} of each {thing} is {amount}.",
    "batch_total": "{name} {met} {count} identical {things}. Their {noun}s add up to {amount}.",
    # Changes
    "rise": "{then}, the {noun} of {first} {up} by {amount}.",
    "fall": "{then}, the {noun} of {first} {down} by {amount}.",
    "rise_percent": "{then}, the {noun} of {first} {up} by {percent}%.",
    "fall_percent": "{then}, the {noun} of {first} {down} by {percent}%.",
    "to_percent": "Now the {noun} of {first} has {change} to {percent}% of the previous {noun}.",
    "to_multiple": "{then}, the {noun} of {first} {up} to {count} times the previous {noun}.",
    "then": "After a while",
    "then_again": "Later",
    # Comparisons
    "second_owner": "{other_name} {met} another {thing}.",
    "more": "The {noun} of {second} is{now} {amount} {more} than that of {first}.",
    "less": "The {noun} of {second} is{now} {amount} {less} than that of {first}.",
    "multiple": "The {noun} of {second} is{now} {count} times that of {first}.",
    "share": "The {noun} of {second} is{now} {percent}% of that of {first}.",
    "inverse_multiple": "The {noun} of {first} is{now} {count} times that of {second}.",
    "inverse_share": "The {noun} of {first} is{now} {percent}% of the {noun} of {second}.",
    # Questions
    "ask_value": {
        "price": "How much is {subject}{now}?",
        "length": "How long is {subject}{now}?",
        "mass": "How much does {subject} weigh{now}?",
        "speed": "What is the speed of {subject}{now}?",
    },
    "ask_midway": "What was the {noun} of {first} after the first change?",
    "ask_change": "How much has the {noun} of {first} changed?",
    "ask_total": "What is the sum of the {noun}s of {first} and {second}{now}?",
    "ask_gap": "What is the difference in {noun} between {first} and {second}{now}?",
    "ask_average": "What is the average {noun} of {first} and {second}{now}?",
    "ask_each": "What is the {noun} of one {thing}?",
    "ask_all": "What is the sum of the {noun}s of all the {things}?",
    "ask_several": "What is the sum of the {noun}s of {count} such {things}?",
}

HELD_OUT: Wording = {
    "one": "The {thing} that {name} {met} {has} a {noun} of {amount}.",
    "two": "Of the two that {name} {met}, {first} {has} a {noun} of {amount}, while {second} {has} one of "
    "{second_amount}.",
    "pair": "Consider 2 {things}. At the outset, {amount} {be} the {noun} recorded for {first}.",
    "second_stated": "For {second}, the figure {be} {amount}.",
    "owned": {
        "price": "It cost {amount} when {name} {met} {a_thing}.",
        "length": "From end to end, the {thing} that {name} {met} measured {amount}.",
        "mass": "The scales showed {amount} for the {thing} that {name} {met}.",
        "speed": "The {thing} that {name} {met} was doing {amount}.",
    },
    "batch_each": "Every one of the {count} {things} that {name} {met} has a {noun} of {amount}.",
    "batch_total": "Taken together, the equal {noun}s of the {count} {things} that {name} {met} come to {amount}.",
    "rise": "{then}, {first} gained {amount} in {noun}.",
    "fall": "{then}, {first} lost {amount} in {noun}.",
    "rise_percent": "{then}, {first} had a {noun} gain of {percent}%.",
    "fall_percent": "{then}, {first} lost {percent}% of its {noun}.",
    "to_percent": "Today, {first} stands at {percent}% of its earlier {noun}.",
    "to_multiple": "{then}, {first} had its {noun} multiplied by {count}.",
    "then": "Soon afterwards",
    "then_again": "In the end",
    "second_owner": "So as not to be left out, {other_name} {met} {a_thing} too.",
    "more": "In {noun}, {second}{now} exceeds {first} by {amount}.",
    "less": "In {noun}, {second}{now} falls short of {first} by {amount}.",
    "multiple": "Multiplying the {noun} of {first} by {count}{now} gives that of {second}.",
    "share": "By comparison, {second}{now} reaches {percent}% of the {noun} of {first}.",
    "inverse_multiple": "In {noun}, {first}{now} exceeds {second} by a factor of {count}.",
    "inverse_share": "By comparison, {first}{now} reaches {percent}% of the {noun} of {second}.",
    "ask_value": {
        "price": "What would {subject} cost{now}?",
        "length": "What does {subject} measure{now}?",
        "mass": "How heavy is {subject}{now}?",
        "speed": "How fast is {subject} going{now}?",
    },
    "ask_midway": "Between the two changes, what {noun} did {first} have?",
    "ask_change": "By what amount does the final {noun} of {first} differ from the original one?",
    "ask_total": "Added together, what do the two {noun}s come to{now}?",
    "ask_gap": "How far apart are the two {noun}s{now}?",
    "ask_average": "What is the mean of the two {noun}s{now}?",
    "ask_each": "What {noun} does a single {thing} have?",
    "ask_all": "Added together, what do all their {noun}s come to?",
    "ask_several": "Added together, what would the {noun}s of {count} of these {things} come to?",
}
