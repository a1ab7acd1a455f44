"""Small corpora, written for the tests."""

FARM = [
    "The farmer feeds the goat in the barn. The goat chews hay beside the barn.",
    "A girl rides the horse across the meadow, and the horse grazes in the meadow.",
    "The cook peels a potato in the kitchen near the stove.",
    "A boy rides a horse. He brushes the horse in the meadow.",
    "The farmer’s café serves cheese from the goat in the barn.",
    "She peels the potato and boils the potato on the stove in the kitchen.",
] * 4

# Each word is form/lemma/tag/head/relation, with Universal Dependencies' relations.
PARSED = [
    "A/a/DT/2/det man/man/NN/3/nsubj rides/ride/VBZ/0/root a/a/DT/5/det horse/horse/NN/3/obj",
    "She/she/PRP/2/nsubj rode/ride/VBD/0/root brown/brown/JJ/4/amod horses/horse/NNS/2/obj",
    "A/a/DT/2/det man/man/NN/3/nsubj rides/ride/VBZ/0/root a/a/DT/5/det horse/horse/NN/3/obj",
    "He/he/PRP/2/nsubj sat/sit/VBD/0/root on/on/IN/5/case the/the/DT/5/det bench/bench/NN/2/obl",
    "Peel/peel/VB/0/root carrots/carrot/NNS/1/obj and/and/CC/4/cc onions/onion/NNS/2/conj",
    "Horses/horse/NNS/3/nsubj:pass were/be/VBD/3/aux:pass fed/feed/VBN/0/root",
    "The/the/DT/2/det cup/cup/NN/5/nsubj is/be/VBZ/5/cop on/on/IN/5/case bench/bench/NN/0/root",
    "Dogs/dog/NNS/2/nsubj run/run/VBP/0/root",
]


def conllu(sentences=PARSED):
    lines = []
    for sentence in sentences:
        lines.append("# text = " + " ".join(word.split("/")[0] for word in sentence.split()))
        for position, word in enumerate(sentence.split(), 1):
            form, lemma, tag, head, relation = word.split("/")
            pos = {"NN": "NOUN", "VB": "AUX" if lemma == "be" else "VERB"}.get(tag[:2], "X")
            lines.append(f"{position}\t{form}\t{lemma}\t{pos}\t{tag}\t_\t{head}\t{relation}\t_\t_")
        lines.append("")
    return "\n".join(lines) + "\n"
