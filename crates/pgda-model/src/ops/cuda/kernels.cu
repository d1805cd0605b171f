// The kernels of pgda-kernels, for NVIDIA GPUs. Block (x, y) works on row x, and in attention on head y.
// No sum uses atomics, so a run gives the same bits each time.

constexpr unsigned THREADS = 256, LANES = 32, WARPS = THREADS / LANES;

#define KERNEL extern "C" __global__ __launch_bounds__(THREADS) void
#define EACH(index, count) for (unsigned index = threadIdx.x; index < (count); index += THREADS)

__device__ size_t row_start(unsigned width) { return (size_t)blockIdx.x * width; }

template <class Join> __device__ float over_warp(float value, Join join) {
    for (unsigned apart = LANES / 2; apart; apart /= 2) value = join(value, __shfl_xor_sync(~0u, value, apart));
    return value;
}

// Gives every thread `term(0)` to `term(count - 1)` joined. Earlier writes of the block are visible after it.
template <class Term, class Join> __device__ float over_block(unsigned count, float value, Term term, Join join) {
    __shared__ float of_warp[WARPS];
    EACH(index, count) value = join(value, term(index));
    value = over_warp(value, join);
    __syncthreads();
    if (threadIdx.x % LANES == 0) of_warp[threadIdx.x / LANES] = value;
    __syncthreads();
    value = of_warp[0];
    for (unsigned warp = 1; warp < WARPS; warp++) value = join(value, of_warp[warp]);
    return value;
}

template <class Term> __device__ float sum_of(unsigned count, Term term) {
    return over_block(count, 0.0f, term, [](float a, float b) { return a + b; });
}

__device__ float log_sum_exp(const float* values, unsigned count) {
    float most = over_block(count, -INFINITY, [=](unsigned i) { return values[i]; }, [](float a, float b) { return fmaxf(a, b); });
    return most + logf(sum_of(count, [=](unsigned i) { return expf(values[i] - most); }));
}

// Rows

KERNEL add(float* output, const float* input, const float* other, unsigned width, unsigned other_stride) {
    EACH(i, width) output[row_start(width) + i] = input[row_start(width) + i] + other[row_start(other_stride) + i];
}

__device__ float inverse_rms(const float* x, unsigned width, float epsilon) {
    return rsqrtf(sum_of(width, [=](unsigned i) { return x[i] * x[i]; }) / width + epsilon);
}

KERNEL rms_norm(float* output, const float* x, const float* gain, unsigned width, float epsilon) {
    x += row_start(width);
    float scale = inverse_rms(x, width, epsilon);
    EACH(i, width) output[row_start(width) + i] = x[i] * scale * gain[i];
}

KERNEL rms_norm_backward(float* output, const float* x, const float* gain, const float* gradient, unsigned width, float epsilon) {
    x += row_start(width), gradient += row_start(width);
    float scale = inverse_rms(x, width, epsilon);
    float along = sum_of(width, [=](unsigned i) { return gradient[i] * gain[i] * x[i]; }) * scale * scale / width;
    EACH(i, width) output[row_start(width) + i] = scale * (gradient[i] * gain[i] - along * x[i]);
}

__device__ float sigmoid(float x) { return 1.0f / (1.0f + expf(-x)); }

KERNEL swiglu(float* output, const float* x, unsigned width) {
    x += row_start(2 * width);
    EACH(i, width) output[row_start(width) + i] = x[i] * sigmoid(x[i]) * x[width + i];
}

KERNEL swiglu_backward(float* output, const float* x, const float* gradient, unsigned width) {
    output += row_start(2 * width), x += row_start(2 * width), gradient += row_start(width);
    EACH(i, width) {
        float gate = x[i], open = sigmoid(gate);
        output[i] = gradient[i] * x[width + i] * open * (1.0f + gate * (1.0f - open));
        output[width + i] = gradient[i] * gate * open;
    }
}

KERNEL rotate(float* output, const float* x, const float* cos, const float* sin, unsigned width, unsigned rotated, unsigned half, float direction) {
    x += row_start(width), cos += row_start(half), sin += row_start(half);
    EACH(i, width) {
        float value = x[i];
        if (i < rotated) value = value * cos[i % half] + direction * sin[i % half] * (i / half % 2 ? x[i - half] : -x[i + half]);
        output[row_start(width) + i] = value;
    }
}

// The loss

KERNEL log_softmax(float* output, const float* logits, unsigned width) {
    logits += row_start(width);
    float total = log_sum_exp(logits, width);
    EACH(i, width) output[row_start(width) + i] = logits[i] - total;
}

struct Target { unsigned row, token; float weight; };

KERNEL cross_entropy(float* output, const float* log_probs, const Target* targets, unsigned count, unsigned width) {
    float loss = sum_of(count, [=](unsigned i) { return -targets[i].weight * log_probs[(size_t)targets[i].row * width + targets[i].token]; });
    if (threadIdx.x == 0) *output = loss;
}

KERNEL cross_entropy_backward(float* output, const float* log_probs, const Target* targets, const float* factor, unsigned count, unsigned width) {
    output += row_start(width);
    float weight = *factor * sum_of(count, [=](unsigned i) { return targets[i].row == blockIdx.x ? targets[i].weight : 0.0f; });
    EACH(i, width) output[i] = weight * expf(log_probs[row_start(width) + i]);
    for (unsigned i = 0; i < count; i++) {
        Target target = targets[i];
        if (target.row == blockIdx.x && target.token % THREADS == threadIdx.x) output[target.token] -= *factor * target.weight;
    }
}

// Dropout: the words of ChaCha8, sixteen to a thread, so that a seed drops the same inputs as on the CPU.

__device__ void quarter_round(unsigned& a, unsigned& b, unsigned& c, unsigned& d) {
    a += b, d = __funnelshift_l(d ^ a, d ^ a, 16), c += d, b = __funnelshift_l(b ^ c, b ^ c, 12);
    a += b, d = __funnelshift_l(d ^ a, d ^ a, 8), c += d, b = __funnelshift_l(b ^ c, b ^ c, 7);
}

KERNEL mask(float* output, size_t count, size_t key0, size_t key1, size_t key2, size_t key3, size_t stream, unsigned threshold, float kept) {
    size_t block = row_start(THREADS) + threadIdx.x;
    size_t start[8] = {0x3320646e61707865, 0x6b20657479622d32, key0, key1, key2, key3, block, stream};
    unsigned x[16];
    for (unsigned i = 0; i < 16; i++) x[i] = start[i / 2] >> i % 2 * 32;
#pragma unroll
    for (unsigned round = 0; round < 8; round++) {
#pragma unroll
        for (unsigned i = 0, slant = round % 2; i < 4; i++)
            quarter_round(x[i], x[4 + (i + slant) % 4], x[8 + (i + 2 * slant) % 4], x[12 + (i + 3 * slant) % 4]);
    }
#pragma unroll
    for (unsigned i = 0; i < 16; i++)
        if (16 * block + i < count) output[16 * block + i] = x[i] + (unsigned)(start[i / 2] >> i % 2 * 32) < threshold ? 0.0f : kept;
}

// Attention. Row r sees the tokens `seen[starts[r]..starts[r + 1]]`; a place in `seen` is a sight.

// For each of `count` vectors, its product with `probe`.
template <class Vector> __device__ void dots(float* output, const float* probe, unsigned size, float scale, unsigned count, Vector vector) {
    for (unsigned index = threadIdx.x / LANES; index < count; index += WARPS) {
        const float* other = vector(index);
        float sum = 0.0f;
        for (unsigned i = threadIdx.x % LANES; i < size; i += LANES) sum += probe[i] * other[i];
        sum = over_warp(sum, [](float a, float b) { return a + b; });
        if (threadIdx.x % LANES == 0) output[index] = sum * scale;
    }
    __syncthreads();
}

// The weighted sum of `count` vectors.
template <class Weight, class Vector> __device__ void mix(float* output, unsigned size, unsigned count, Weight weight, Vector vector) {
    __shared__ float of_warp[WARPS][LANES];
    unsigned warp = threadIdx.x / LANES, lane = threadIdx.x % LANES;
    for (unsigned first = 0; first < size; first += LANES) {
        unsigned i = min(first + lane, size - 1);
        float sum = 0.0f;
#pragma unroll 4
        for (unsigned index = warp; index < count; index += WARPS) sum += weight(index) * vector(index)[i];
        of_warp[warp][lane] = sum;
        __syncthreads();
        if (warp == 0 && first + lane < size) {
            for (unsigned other = 1; other < WARPS; other++) sum += of_warp[other][lane];
            output[i] = sum;
        }
        __syncthreads();
    }
}

// One query head of one row.
struct Query {
    const float *x, *cache;
    const unsigned *starts, *all_seen;
    unsigned groups, size, cached, cache_width;

    __device__ unsigned width() const { return (gridDim.y + 2 * groups) * size; }
    __device__ unsigned count() const { return starts[blockIdx.x + 1] - starts[blockIdx.x]; }
    // Where it is among rows of this width, and among numbers for each head and sight.
    __device__ size_t place(unsigned width) const { return row_start(width) + blockIdx.y * size; }
    __device__ size_t sights() const { return (size_t)blockIdx.y * starts[gridDim.x] + starts[blockIdx.x]; }

    // The keys (0) or the values (1) that it sees.
    __device__ auto seen(unsigned part) const {
        unsigned offset = (part * groups + blockIdx.y / (gridDim.y / groups)) * size;
        const float *earlier = cache + offset, *later = x + gridDim.y * size + offset;
        return [*this, earlier, later, tokens = all_seen + starts[blockIdx.x]](unsigned index) {
            size_t token = tokens[index];
            return token < cached ? earlier + token * cache_width : later + (token - cached) * width();
        };
    }

    __device__ void weigh(float* weights) const {
        dots(weights, x + place(width()), size, rsqrtf(size), count(), seen(0));
        float total = log_sum_exp(weights, count());
        EACH(i, count()) weights[i] = expf(weights[i] - total);
        __syncthreads();
    }
};

KERNEL attention(float* output, float* weights, const float* x, const float* cache, const unsigned* starts, const unsigned* seen,
                 unsigned groups, unsigned size, unsigned cached, unsigned cache_width) {
    Query query{x, cache, starts, seen, groups, size, cached, cache_width};
    weights += query.sights();
    query.weigh(weights);
    mix(output + query.place(gridDim.y * size), size, query.count(), [=](unsigned i) { return weights[i]; }, query.seen(1));
}

// Writes the queries' gradient, and for the next kernel each sight's weight and the gradient for its score.
KERNEL attention_for_queries(float* output, float* weights, float* for_scores, const float* x, const float* gradient,
                             const unsigned* starts, const unsigned* seen, unsigned groups, unsigned size) {
    Query query{x, x, starts, seen, groups, size, 0, 0};
    weights += query.sights(), for_scores += query.sights();
    query.weigh(weights);
    dots(for_scores, gradient + query.place(gridDim.y * size), size, rsqrtf(size), query.count(), query.seen(1));
    float mean = sum_of(query.count(), [=](unsigned i) { return weights[i] * for_scores[i]; });
    EACH(i, query.count()) for_scores[i] = weights[i] * (for_scores[i] - mean);
    __syncthreads();
    mix(output + query.place(query.width()), size, query.count(), [=](unsigned i) { return for_scores[i]; }, query.seen(0));
}

struct Watcher { unsigned row, sight; };

// Writes the gradient for each key head and each value head, from the rows `watchers[starts[x]..starts[x + 1]]` that see it.
KERNEL attention_for_entries(float* output, const float* weights, const float* for_scores, const float* x, const float* gradient,
                             const unsigned* starts, const Watcher* watchers, unsigned queries, unsigned size) {
    unsigned groups = gridDim.y / 2, per_group = queries / groups, first_head = blockIdx.y % groups * per_group;
    unsigned width = (queries + gridDim.y) * size, count = starts[blockIdx.x + 1] - starts[blockIdx.x];
    bool is_key = blockIdx.y < groups;
    const float *factors = is_key ? for_scores : weights, *vectors = is_key ? x : gradient;
    size_t stride = is_key ? width : queries * size, sights = starts[gridDim.x];
    watchers += starts[blockIdx.x];
    mix(output + row_start(width) + (queries + blockIdx.y) * size, size, count * per_group,
        [=](unsigned i) { return factors[(first_head + i % per_group) * sights + watchers[i / per_group].sight]; },
        [=](unsigned i) { return vectors + watchers[i / per_group].row * stride + (first_head + i % per_group) * size; });
}
