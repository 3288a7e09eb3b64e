/* A tiled product, a stencil, a scan with barriers, and a walk on which the lanes part ways. */
#define TILE 16

kernel void product(global float *out, global const float *a, global const float *b, int size) {
    local float left[TILE][TILE], right[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < size; start += TILE) {
        left[y][x] = a[row * size + start + x];
        right[y][x] = b[(start + y) * size + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * size + column] = sum;
}

kernel void blur(global uchar4 *out, global const uchar4 *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    uint4 sum = 8;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            sum += convert_uint4(in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)]) << (!dx + !dy);
    out[y * width + x] = convert_uchar4(sum >> 4);
}

kernel void scan(global uint *values, local uint *shared) {
    uint lane = get_local_id(0), own = values[get_global_id(0)];
    for (uint reach = 1; reach < get_local_size(0); reach *= 2) {
        shared[lane] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane >= reach) own += shared[lane - reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    values[get_global_id(0)] = own;
}

kernel void nearest(global int *found, global const float4 *points, global const float4 *tree, int count) {
    float3 point = points[get_global_id(0)].xyz;
    float best = INFINITY;
    int pending[24] = {0}, depth = 1;
    while (depth) {
        int node = pending[--depth];
        float3 gap = tree[node].xyz - point;
        if (dot(gap, gap) < best) best = dot(gap, gap), found[get_global_id(0)] = node;
        float across = tree[node].w == 0 ? gap.x : tree[node].w == 1 ? gap.y : gap.z;
        int near = 2 * node + 1 + (across < 0), far = 4 * node + 3 - near;
        if (far < count && across * across < best) pending[depth++] = far;
        if (near < count) pending[depth++] = near;
    }
}
