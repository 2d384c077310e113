"""onnx_embed.py FOLDER < texts.json prints {"cpu": seconds, "vectors": [...]}, for a model that takes the mean of its tokens."""
import json
import sys
import time

import numpy
import onnxruntime
import tokenizers

BATCH = 8
folder, texts = sys.argv[1], json.load(sys.stdin)
tokenizer = tokenizers.Tokenizer.from_file(folder + "/tokenizer.json")
tokenizer.no_padding()
with open(folder + "/sentence_bert_config.json") as settings:
    tokenizer.enable_truncation(json.load(settings)["max_seq_length"])
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1  # more threads spin while they wait, which would count against it
session = onnxruntime.InferenceSession(folder + "/onnx/model.onnx", options)


def embed(texts):
    tokens = [tokenizer.encode(text.strip()).ids for text in texts]
    order = sorted(range(len(texts)), key=lambda i: len(tokens[i]))  # so that little is padding
    vectors = [None] * len(texts)
    for start in range(0, len(order), BATCH):
        batch = order[start : start + BATCH]
        ids, mask = numpy.zeros((2, len(batch), len(tokens[batch[-1]])), numpy.int64)
        for row, i in enumerate(batch):
            ids[row, : len(tokens[i])], mask[row, : len(tokens[i])] = tokens[i], 1
        states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0})[0]
        for row, i in enumerate(batch):
            total = states[row, : len(tokens[i])].sum(0)
            vectors[i] = total / numpy.linalg.norm(total)
    return vectors


embed(texts[:BATCH])
start = time.process_time()
vectors = embed(texts)
json.dump({"cpu": time.process_time() - start, "vectors": [vector.tolist() for vector in vectors]}, sys.stdout)
