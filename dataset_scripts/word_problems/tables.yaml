# What generated tables are about. A theme has a kind of entity, its names (or a list of words.txt), and measures.
# A measure is a name, its least and greatest value, and optionally $ for money.
themes:
  - entity: Region
    names: [North, South, East, West, Central, Europe, Asia, Americas, Africa, Pacific, Canada, Germany, Japan, Brazil]
    measures: [[sales, 50, 90000, $], [revenue, 50, 90000, $], [orders, 20, 5000], [customers, 20, 9000], [returns, 2, 300], [profit, 10, 20000, $]]
  - entity: Product
    names: gadgets
    measures: [[units sold, 5, 9000], [revenue, 200, 90000, $], [stock, 3, 900], [cost, 20, 900, $], [defects, 2, 90]]
  - entity: Item
    names: household
    measures: [[price, 2, 90, $], [quantity, 2, 30], [weight, 2, 40], [shipping, 2, 12, $]]
  - entity: Item
    names: fruit
    measures: [[price, 2, 9, $], [quantity, 2, 40], [calories, 20, 200], [harvest, 20, 900]]
  - entity: Item
    names: stationery
    measures: [[price, 2, 15, $], [quantity, 2, 200], [number in stock, 5, 900]]
  - entity: Name
    names: women
    measures: [[score, 30, 100], [age, 8, 70], [height, 120, 195], [salary, 20000, 90000, $], [hours, 4, 60], [savings, 20, 9000, $]]
  - entity: Player
    names: men
    measures: [[points, 2, 900], [goals, 2, 40], [games, 2, 80], [assists, 2, 60], [wins, 2, 40], [losses, 2, 40]]
  - entity: City
    names: towns
    measures: [[population, 2000, 900000], [area, 10, 900], [rainfall, 5, 1500], [temperature, 2, 38], [rent, 400, 3000, $], [visitors, 200, 90000]]
  - entity: Department
    names: [Marketing, Engineering, Support, Finance, Legal, Research, Operations, Design, Logistics, Training]
    measures: [[budget, 5000, 900000, $], [spending, 5000, 900000, $], [employees, 3, 400], [vacancies, 2, 30], [overtime, 5, 900]]
  - entity: Category
    names: [Rent, Food, Transport, Utilities, Insurance, Clothing, Travel, Entertainment, Health, Gifts, Phone]
    measures: [[cost, 20, 1800, $], [spending, 20, 1800, $], [amount, 20, 1800, $], [budget, 20, 1800, $]]
  - entity: Segment
    names: [Services, Hardware, Software, Retail, Wholesale, Licensing, Online, Consulting, Other]
    measures: [[revenue, 100, 900000, $], [net income, 10, 90000, $], [operating expenses, 50, 400000, $], [total assets, 500, 900000, $], [gross profit, 50, 300000, $], [cash, 20, 90000, $], [debt, 20, 90000, $], [inventory, 20, 50000, $], [interest expense, 2, 9000, $], [tax, 2, 9000, $], [cost of sales, 50, 500000, $], [liabilities, 50, 500000, $], [depreciation, 2, 9000, $], [dividends, 2, 9000, $]]
  - entity: Model
    names: [Baseline, Small, Medium, Large, Ours, Ensemble, Linear, Forest, Hybrid]
    measures: [[accuracy, 40, 99], [recall, 40, 99], [precision, 40, 99], [latency, 2, 900], [error, 2, 40], [memory, 20, 4000]]
  - entity: Sample
    names: [Copper, Iron, Glass, Oak, Granite, Clay, Sand, Steel, Nylon, Wax]
    measures: [[mass, 5, 900], [volume, 2, 300], [length, 2, 200], [temperature, 5, 400], [width, 2, 90]]
  - entity: Class
    names: subjects
    measures: [[students, 8, 200], [boys, 4, 90], [girls, 4, 90], [absences, 2, 40], [passes, 4, 150], [votes, 2, 90]]
  - entity: Vehicle
    names: vehicles
    measures: [[distance, 20, 9000], [fuel, 5, 700], [trips, 2, 300], [passengers, 5, 9000], [repair cost, 50, 9000, $]]

# Each kind of question: what it compares (periods, entities, measures, or any), its formula, and its wordings.
# a and b are two cells, and `all` is the whole line. {a} and {b} name the cells, {x} and {y} what tells them apart, and
# {what} what they share.
questions:
  - [any, a, ["What [is|was] the {a}?", "[Give|Find|Look up] the {a}.", "How [much|high] [is|was] the {a}?"]]
  - [periods, b - a, ["What [is|was] the change in {what} from {x} to {y}?", "[By how much|How much] did [the |]{what} change [between {x} and {y}|from {x} to {y}]?", "What [is|was] the change in {what} in {y} [from|compared with|versus] {x}?"]]
  - [periods rising, b - a, ["[By how much|How much] did [the |]{what} [rise|grow|increase|go up] [from {x} to {y}|between {x} and {y}]?", "What [is|was] the [increase|growth|gain] in {what} from {x} to {y}?", "How much [higher|more] was the {what} in {y} than in {x}?"]]
  - [periods falling, a - b, ["[By how much|How much] did [the |]{what} [fall|drop|decrease|decline|go down] [from {x} to {y}|between {x} and {y}]?", "What [is|was] the [decrease|drop|decline] in {what} from {x} to {y}?", "How much [lower|less] was the {what} in {y} than in {x}?"]]
  - [periods, (b - a) / a * 100, ["What [is|was] the [percentage|percent|%] change in {what} [from {x} to {y}|between {x} and {y}|in {y} compared with {x}|in {y} from {x}]?", "By what [percentage|percent] did [the |]{what} change from {x} to {y}?"]]
  - [periods rising, (b - a) / a * 100, ["By what [percentage|percent] did [the |]{what} [rise|grow|increase] from {x} to {y}?", "What [is|was] the [growth rate of|percentage increase in|percent growth in] {what} [from {x} to {y}|between {x} and {y}]?"]]
  - [periods falling, (a - b) / a * 100, ["By what [percentage|percent] did [the |]{what} [fall|drop|decrease] from {x} to {y}?", "What [is|was] the percentage [decrease|decline|drop] in {what} from {x} to {y}?"]]
  - [periods rising two, b - a, ["[By how much|How much] did [the |]{what} [rise|grow|increase|change]?", "What [is|was] the [increase|change] in {what}?"]]
  - [periods rising two, (b - a) / a * 100, ["By what [percentage|percent] did [the |]{what} [rise|grow|increase|change]?", "What [is|was] the percentage [increase|change] in {what}?"]]
  - [periods, a + b, ["What [is|was] the [total|combined] {what} [in|for] {x} and {y}?", "What [is|was] the sum of the {what} [in|for] {x} and {y}?"]]
  - [periods, "mean(a, b)", ["What [is|was] the [average|mean] {what} [in|for|across] {x} and {y}?"]]
  - [entities falling, a - b, ["How much [higher|greater|larger] [is|was] the {a} than [that of|for] {y}?", "How [much|many] more {what} [does|did] {x} have than {y}?", "By how much does {x} [exceed|beat|lead] {y} in {what}?"]]
  - [entities rising, b - a, ["How much [lower|smaller] [is|was] the {a} than [that of|for] {y}?", "How [much less|many fewer] {what} [does|did] {x} have than {y}?"]]
  - [entities, abs(a - b), ["What [is|was] the [difference|gap] in {what} between {x} and {y}?"]]
  - [entities, a + b, ["What [is|was] the [total|combined] {what} [of|for] {x} and {y}?", "How [much|many] {what} [do|did] {x} and {y} have [together|altogether|in total]?", "Add [up |]the {what} [of|for] {x} and {y}."]]
  - [entities, "mean(a, b)", ["What [is|was] the [average|mean] {what} [of|for] {x} and {y}?"]]
  - [entities, a / (all) * 100, ["What [percentage|percent|share] of [the |]total {what} [came from|is due to|belongs to|was for] {x}?", "{x} [accounts for|makes up] what [percentage|percent] of the total {what}?"]]
  - [any, a / b, ["What [is|was] the ratio of the {a} to the {b}?", "What is the {a} divided by the {b}?"]]
  - [measures falling, a - b, ["What [is|was] the {a} [minus|less] the {y}?", "How much [more|higher] [is|was] the {a} than the {y}?", "By how much [does|did] {x} exceed {b}?"]]
  - [measures, abs(a - b), ["What [is|was] the difference between [the |]{x} and [the |]{b}?"]]
  - [measures, a + b, ["What [is|was] the [sum|total] of [the |]{x} and [the |]{b}?"]]
  - [measures rising, a / b * 100, ["What [is|was] the {a} as a [percentage|percent] of [the |]{y}?", "What percentage of the {b} [is|was] the {x}?"]]
  - [measures, a / b, ["What [is|was] the {x} per [unit of |]{b}?"]]
  - [prices, a * b, ["What [is|was] the total [cost|value] {what}?", "How much [is|was] [spent|paid] in [all|total] {what}?", "Work out the [line total|amount due] {what}."]]
  - [line, all, ["What [is|was] the total {what}[| overall| across the table]?", "[Add up|Sum|Total] the {what}.", "How [much|many] {what} [in all|altogether|in total]?"]]
  - [line, all, ["What [is|was] the [total|combined|overall] {what} [over|across|for] all [the |]{kinds}?", "What is the sum of the {what}?"]]
  - [line, mean(all), ["What [is|was] the [average|mean] {what}[| across all {kinds}| over the {kinds} shown]?", "[Find|Calculate] the [average|mean] {what}."]]
  - [line, max(all), ["What [is|was] the [highest|largest|greatest|maximum|best] {what}?"]]
  - [line, min(all), ["What [is|was] the [lowest|smallest|minimum] {what}?"]]
  - [line short, max(all) - min(all), ["What [is|was] the [range of|difference between the highest and the lowest] {what}?"]]
  - [line, "", ["Which [one|of them|of the {kinds}] [has|had] the [highest|most|largest] {what}?"]]
