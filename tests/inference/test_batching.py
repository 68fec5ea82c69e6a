from scripting import recorded_batches

from numeracy import retrofit
from numeracy.inference.batching import answer_all
from numeracy.modeling.answerers import answerer_for
from numeracy.modeling.prompts import Query


def test_answers_keep_their_order_whatever_the_batch(stock_folders):
    answerer = answerer_for(*retrofit(stock_folders["flan"]), max_target_tokens=5)
    queries = [Query("how many", "the 12 box " * (n * 7 % 5) + str(n)) for n in range(6)]
    together = answer_all(answerer, queries, batch_size=4)
    assert len({answer.reply for answer in together}) > 1
    assert together == [answer_all(answerer, [query])[0] for query in queries]


def test_masked_sentences_of_like_length_share_a_batch(stock_folders, monkeypatch):
    answerer = answerer_for(*retrofit(stock_folders["t5"]), max_target_tokens=4)
    sizes = [(1, 40), (80, 1), (20, 40), (2, 1)]
    queries = [Query(None, "box " * table + "</s> the <mask>" + " box" * sentence) for table, sentence in sizes]
    ids, batches = [each.ids for each in answerer.encode(queries)], recorded_batches(monkeypatch)
    answer_all(answerer, queries, batch_size=2)
    assert batches == [[ids[2], ids[0]], [ids[1], ids[3]]]
