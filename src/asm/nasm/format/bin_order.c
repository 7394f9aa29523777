/* Orders the sections of a flat image.
 *
 * They lie in the order of their declarations, except that one with `follows=` comes directly after
 * its leader, and one with `start=` goes to its address. Either is the head of a run, which also
 * contains the sections after it that have neither attribute or already follow their leader.
 *
 * The sections form a linked list, and the runs are disjoint sets, so a run of any length moves in
 * constant time. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/bin.h"
#include "base/memory.h"

typedef struct order_node order_node;
struct order_node {
    asm_section *section; /* nullptr in the sentinel of the circular list */
    order_node *previous;
    order_node *next;
    order_node *leader;     /* named by follows= */
    order_node *follower;   /* the inverse of `leader` */
    order_node *chain_head; /* the end of the chain of leaders; nullptr in a cycle */
    order_node *run_parent; /* nullptr in the representative of a run */
    order_node *run_last;   /* valid in the representative */
};

static const bin_placement *get_load_placement(const asm_section *section)
{
    return &bin_details(section)->load;
}

/* ---- follows= ---- */

static void link_nodes(order_node *first, order_node *second)
{
    first->next = second;
    second->previous = first;
}

static bool is_misplaced(const order_node *node)
{
    return node->leader && node->leader != node->previous;
}

static order_node *find_run(order_node *node)
{
    for (; node->run_parent; node = node->run_parent) {
        if (node->run_parent->run_parent)
            node->run_parent = node->run_parent->run_parent;
    }
    return node;
}

/* Merges the following runs into that of `head`, up to the next head. Returns the representative.
 */
static order_node *extend_run(order_node *head)
{
    order_node *run = find_run(head);
    for (order_node *next; (next = run->run_last->next)->section && !is_misplaced(next) &&
                           !get_load_placement(next->section)->has_address;) {
        order_node *next_run = find_run(next);
        next_run->run_parent = run;
        run->run_last = next_run->run_last;
    }
    return run;
}

static void move_after_leader(order_node *head)
{
    order_node *leader = head->leader;
    order_node *run = extend_run(head);
    order_node *leader_run = find_run(leader);
    /* If the run contains the leader, only the part before the leader's chain moves. */
    order_node *last = leader_run == run ? leader->chain_head->previous : run->run_last;
    link_nodes(head->previous, last->next);
    link_nodes(last, leader->next);
    link_nodes(leader, head);
    if (leader_run->run_last == leader)
        leader_run->run_last = last;
    if (leader_run != run)
        run->run_parent = leader_run;
}

/* Sections borrow their table_index, which this format does not use otherwise. */
static bool resolve_leader(asm_state *as, order_node *nodes, order_node *node)
{
    const asm_section *section = node->section;
    lode_string name = get_load_placement(section)->follows;
    if (!name.size)
        return true;
    const asm_section *leader = section_find(as, name);
    if (!leader->table_index || leader == section)
        return asm_error(as, bin_locate_section(as, section),
                         "'%s' can only follow another section with bytes", section->name.data);
    node->leader = &nodes[leader->table_index];
    if (node->leader->follower)
        return asm_error(as, bin_locate_section(as, section), "'%s' follows '%s' already",
                         node->leader->follower->section->name.data, leader->name.data);
    node->leader->follower = node;
    return true;
}

/* `nodes` is the sentinel, followed by `count` sections. */
static bool move_followers(asm_state *as, order_node *nodes, size_t count)
{
    const order_node *end = nodes + 1 + count;
    for (order_node *node = nodes + 1; node < end; node++) {
        if (!resolve_leader(as, nodes, node))
            return false;
    }
    for (order_node *head = nodes + 1; head < end; head++) {
        for (order_node *node = head; node && !head->leader; node = node->follower)
            node->chain_head = head;
    }
    for (order_node *node = nodes + 1; node < end; node++) {
        if (!node->chain_head)
            return asm_error(as, bin_locate_section(as, node->section),
                             "'%s' is in a circle of follows=", node->section->name.data);
    }
    for (order_node *node = nodes + 1; node < end; node++) {
        if (is_misplaced(node))
            move_after_leader(node);
    }
    return true;
}

/* ---- start= ---- */

typedef struct {
    uint64_t run_address;
    size_t index;
    asm_section *section;
} sort_entry;

static int compare_entries(const void *left_entry, const void *right_entry)
{
    const sort_entry *left = left_entry;
    const sort_entry *right = right_entry;
    if (left->run_address != right->run_address)
        return left->run_address < right->run_address ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

static void sort_by_start(const order_node *sentinel, section_list *order)
{
    sort_entry *entries = memory_allocate(order->count, sizeof *entries);
    uint64_t run_address = 0;
    size_t index = 0;
    for (const order_node *node = sentinel->next; node != sentinel; node = node->next, index++) {
        const bin_placement *load = get_load_placement(node->section);
        run_address = load->has_address ? load->address : run_address;
        entries[index] = (sort_entry){run_address, index, node->section};
    }
    qsort(entries, order->count, sizeof *entries, compare_entries);
    for (index = 0; index < order->count; index++)
        order->items[index] = entries[index].section;
    free(entries);
}

bool bin_order_sections(asm_state *as, section_list *order)
{
    VECTOR_EACH (section, &as->sections) {
        if ((*section)->has_contents)
            VECTOR_PUSH(order, *section);
        (*section)->table_index = (*section)->has_contents ? (uint32_t)order->count : 0;
    }
    order_node *nodes = memory_allocate(order->count + 1, sizeof *nodes);
    for (size_t index = 1; index <= order->count; index++) {
        nodes[index].section = order->items[index - 1];
        nodes[index].run_last = &nodes[index];
        link_nodes(&nodes[index - 1], &nodes[index]);
    }
    link_nodes(&nodes[order->count], nodes);
    bool is_valid = move_followers(as, nodes, order->count);
    if (is_valid)
        sort_by_start(nodes, order);
    free(nodes);
    return is_valid;
}
