"""What the pandas and the Polars script share. Each step imports only what it needs."""

import json
import tarfile

import numpy as np


def konect_rows(path):
    """The text of KONECT's archive, with one blank between columns."""
    with tarfile.open(path, "r|bz2") as archive:
        member = next(member for member in archive if member.name.endswith("out.mit"))
        return archive.extractfile(member).read().replace(b"\t", b" ").replace(b"  ", b" ")


def leiden(users, low, high, hours):
    import igraph

    igraph.set_random_number_generator(None)
    network = igraph.Graph(users, np.column_stack([low, high]))
    return np.array(network.community_leiden("modularity", hours.tolist()).membership)


def etcs_spectral(user, column, k):
    from scipy import sparse
    from sklearn.cluster import KMeans
    from sklearn.manifold import spectral_embedding
    from sklearn.metrics.pairwise import cosine_similarity
    from sklearn.preprocessing import normalize

    similarity = cosine_similarity(sparse.csr_array((np.ones(len(user)), (user, column))))
    points = spectral_embedding(similarity, n_components=k, drop_first=False, random_state=0)
    return KMeans(k, n_init=10, random_state=0).fit_predict(normalize(points))


def print_groups(names, labels):
    groups = {}
    for name, label in zip(names, labels.tolist(), strict=True):
        groups.setdefault(label, []).append(str(name))
    print(json.dumps(list(groups.values())))
