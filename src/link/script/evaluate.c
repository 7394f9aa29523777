#include "link/script/evaluate.h"

#include "link/layout/assign_addresses.h"
#include "link/relocation/addresses.h"

static script_value make_number(uint64_t value)
{
    return (script_value){value, .is_number = true};
}

static script_value make_absolute_value(uint64_t value)
{
    return (script_value){.value = value};
}

static uint64_t get_output_start(const layout_pass *pass, output_id output)
{
    return output ? pass->link->outputs.items[output].address : 0;
}

static script_value make_section_relative(const layout_pass *pass, output_id output,
                                          uint64_t address)
{
    return (script_value){address - get_output_start(pass, output), .output = output};
}

/* Between sections every number is an address. */
static script_value make_literal(const layout_pass *pass, uint64_t value)
{
    return pass->output || pass->link->script->has_plain_numbers ? make_number(value)
                                                                 : make_absolute_value(value);
}

static uint64_t get_address(const layout_pass *pass, script_value value)
{
    return value.value + get_output_start(pass, value.output);
}

/* The location counter, or another address that is not tied to one section. */
static script_value make_dot_relative(layout_pass *pass, uint64_t address)
{
    pass->is_dot_relative = true;
    return make_section_relative(pass, pass->output, address);
}

static script_value make_absolute(layout_pass *pass, script_value value)
{
    pass->is_dot_relative = false;
    return make_absolute_value(get_address(pass, value));
}

uint64_t script_evaluate_absolute(layout_pass *pass, const script_expression *expression)
{
    output_id output = pass->output;
    pass->output = 0;
    uint64_t address = get_address(pass, script_evaluate(pass, expression));
    pass->output = output;
    return address;
}

uint64_t script_assigned_address(const layout_pass *pass, script_value value)
{
    return value.value + get_output_start(pass, value.is_number ? pass->output : value.output);
}

static uint64_t round_up(uint64_t value, uint64_t step)
{
    return step > 1 ? (value + step - 1) / step * step : value;
}

static script_value report_expression_error(const layout_pass *pass,
                                            const script_expression *expression, const char *what)
{
    if (pass->is_final)
        script_error(pass->link, expression->loc, "%s '%.*s'", what, STRING_ARGS(expression->name));
    return make_number(0);
}

/* An expression sees the address of a Thumb function without bit 0. */
static script_value evaluate_symbol(layout_pass *pass, const script_expression *expression)
{
    const linker *link = pass->link;
    const link_symbol *symbol = &link->symbols[expression->symbol];
    const input_section *section = &link->sections[symbol->section];
    if (!symbol_is_defined_here(symbol))
        return report_expression_error(pass, expression, "undefined symbol");
    if (!section_is_live(section))
        return report_expression_error(pass, expression, "a discarded section holds the symbol");
    output_id output =
        symbol->precedence == SYMBOL_LINKER_DEFINED ? symbol->index : section->output;
    uint64_t address = get_definition_address(link, symbol, 0) - get_thumb_bit(link, symbol);
    pass->source_symbol = symbol;
    pass->source_count++;
    return output ? make_section_relative(pass, output, address) : make_literal(pass, address);
}

/* What NEXT_SECTION stands for; NULL at the end of the script. */
static const script_section *find_next_section(const layout_pass *pass)
{
    const script_statement *item = pass->section ? pass->section->statement->next : nullptr;
    for (; item; item = item->next) {
        if (item->kind == STATEMENT_SECTION && item->section->is_instantiated &&
            !has_only_identification(pass->link, item->section))
            return item->section;
    }
    return nullptr;
}

static script_value evaluate_section(layout_pass *pass, const script_expression *expression)
{
    const script_section *section = script_find_section(pass->link->script, expression->name);
    bool is_address =
        expression->kind == EXPRESSION_ADDRESS || expression->kind == EXPRESSION_LOAD_ADDRESS;
    if (!section && !is_address && string_equal(expression->name, STRING("NEXT_SECTION")))
        section = find_next_section(pass);
    else if (!section || (is_address && !section->output))
        return report_expression_error(pass, expression, "there is no output section");
    if (!section || !section->is_instantiated)
        return make_number(!section && expression->kind == EXPRESSION_ALIGNMENT);
    const output_section *output = &pass->link->outputs.items[section->output];
    switch (expression->kind) {
    case EXPRESSION_ADDRESS:
        return make_section_relative(pass, section->output, output->address);
    case EXPRESSION_LOAD_ADDRESS:
        pass->is_dot_relative &= !section->load_address;
        return make_absolute_value(output->load_address);
    case EXPRESSION_SIZE:
        return make_number(output->size);
    default:
        return make_number(output->alignment);
    }
}

static script_value evaluate_region(layout_pass *pass, const script_expression *expression)
{
    const script_region *region = script_find_region(pass->link->script, expression->name);
    if (!region)
        return report_expression_error(pass, expression, "there is no memory region");
    return expression->kind == EXPRESSION_ORIGIN ? make_dot_relative(pass, region->start)
                                                 : make_number(region->size);
}

static script_value evaluate_constant(const layout_pass *pass, const script_expression *expression)
{
    if (string_equal(expression->name, STRING("MAXPAGESIZE")))
        return make_number(pass->link->page_size);
    return make_number(get_common_page_size(pass->link));
}

static script_value evaluate_segment_start(layout_pass *pass, const script_expression *expression)
{
    uint64_t start = script_evaluate_absolute(pass, expression->operands[0]);
    VECTOR_EACH (given, &pass->link->options->segment_addresses) {
        if (string_equal(given->name, expression->name))
            start = given->address;
    }
    return make_dot_relative(pass, start);
}

static uint64_t divide_values(const layout_pass *pass, const script_expression *expression,
                              int64_t left, int64_t right)
{
    bool wants_quotient = expression->kind == EXPRESSION_DIVIDE;
    if (right == 0 && pass->is_final)
        script_error(pass->link, expression->loc, "division by zero");
    if (right == 0 || right == -1)
        return wants_quotient ? -(uint64_t)left : 0;
    return (uint64_t)(wants_quotient ? left / right : left % right);
}

static uint64_t combine_values(const layout_pass *pass, const script_expression *expression,
                               uint64_t left, uint64_t right)
{
    switch (expression->kind) {
    case EXPRESSION_ADD:
        return left + right;
    case EXPRESSION_SUBTRACT:
        return left - right;
    case EXPRESSION_MULTIPLY:
        return left * right;
    case EXPRESSION_SHIFT_LEFT:
        return left << right % 64;
    case EXPRESSION_SHIFT_RIGHT:
        return left >> right % 64;
    case EXPRESSION_AND:
        return left & right;
    case EXPRESSION_OR:
        return left | right;
    case EXPRESSION_XOR:
        return left ^ right;
    case EXPRESSION_ALIGN:
        return round_up(left, right);
    case EXPRESSION_MAX:
        return max_u64(left, right);
    case EXPRESSION_MIN:
        return min_u64(left, right);
    case EXPRESSION_EQUAL:
        return left == right;
    case EXPRESSION_UNEQUAL:
        return left != right;
    case EXPRESSION_LESS:
        return left < right;
    case EXPRESSION_LESS_OR_EQUAL:
        return left <= right;
    case EXPRESSION_GREATER:
        return left > right;
    case EXPRESSION_GREATER_OR_EQUAL:
        return left >= right;
    case EXPRESSION_BOTH:
        return left && right;
    case EXPRESSION_EITHER:
        return left || right;
    default:
        return divide_values(pass, expression, (int64_t)left, (int64_t)right);
    }
}

static script_value evaluate_binary(layout_pass *pass, const script_expression *expression)
{
    expression_kind kind = expression->kind;
    script_value left = script_evaluate(pass, expression->operands[0]);
    script_value right = script_evaluate(pass, expression->operands[1]);
    bool has_two_addresses = !left.is_number && !right.is_number;
    if (has_two_addresses && left.output != right.output) {
        left = make_absolute(pass, left);
        right = make_absolute(pass, right);
    }
    script_value result = right.is_number ? left : right;
    result.value = combine_values(pass, expression, left.value, right.value);
    if (kind >= EXPRESSION_EQUAL)
        return make_number(result.value);
    return left.is_number == right.is_number && kind < EXPRESSION_ALIGN
               ? make_literal(pass, result.value)
               : result;
}

static script_value evaluate_data_segment(layout_pass *pass, const script_expression *expression,
                                          uint64_t first)
{
    if (pass->output && pass->is_final)
        script_error(pass->link, expression->loc,
                     "this function is only allowed between output sections");
    if (expression->kind == EXPRESSION_DATA_END) {
        end_data_segment(pass, first);
        return make_absolute_value(first);
    }
    uint64_t second = script_evaluate_absolute(pass, expression->operands[1]);
    return make_absolute_value(expression->kind == EXPRESSION_DATA_ALIGN
                                   ? begin_data_segment(pass, first, second)
                                   : end_relro(pass, first, second));
}

static script_value evaluate_unary(layout_pass *pass, const script_expression *expression)
{
    script_value operand = script_evaluate(pass, expression->operands[0]);
    switch (expression->kind) {
    case EXPRESSION_ALIGN_DOT:
        return make_dot_relative(pass, round_up(pass->dot, operand.value));
    case EXPRESSION_NEXT:
        return make_absolute_value(round_up(pass->dot, make_absolute(pass, operand).value));
    case EXPRESSION_DATA_ALIGN:
    case EXPRESSION_DATA_END:
    case EXPRESSION_RELRO_END:
        return evaluate_data_segment(pass, expression, get_address(pass, operand));
    case EXPRESSION_ABSOLUTE:
        return make_absolute(pass, operand);
    case EXPRESSION_NEGATE:
        operand.value = -operand.value;
        return operand;
    case EXPRESSION_COMPLEMENT:
        operand.value = ~operand.value;
        return operand;
    case EXPRESSION_NOT:
        operand.value = !operand.value;
        return operand;
    case EXPRESSION_LOG2:
        return make_number(operand.value > 1 ? 64 - (uint64_t)__builtin_clzll(operand.value - 1)
                                             : 0);
    case EXPRESSION_CHOICE:
        pass->source_count = 0;
        return script_evaluate(pass, expression->operands[operand.value ? 1 : 2]);
    case EXPRESSION_ASSERT:
        if (!operand.value && pass->is_final)
            script_report(pass->link, get_recoverable_severity(pass->link), expression->loc, "%.*s",
                          STRING_ARGS(expression->name));
        return operand;
    default:
        return operand;
    }
}

script_value script_evaluate(layout_pass *pass, const script_expression *expression)
{
    switch (expression->kind) {
    case EXPRESSION_NUMBER:
        return make_literal(pass, expression->number);
    case EXPRESSION_DEFINED:
        return make_number(expression->number);
    case EXPRESSION_DOT:
        return make_dot_relative(pass, pass->dot);
    case EXPRESSION_SYMBOL:
        return evaluate_symbol(pass, expression);
    case EXPRESSION_HEADER_SIZE:
        return make_number(pass->header_size);
    case EXPRESSION_CONSTANT:
        return evaluate_constant(pass, expression);
    case EXPRESSION_ADDRESS:
    case EXPRESSION_LOAD_ADDRESS:
    case EXPRESSION_SIZE:
    case EXPRESSION_ALIGNMENT:
        return evaluate_section(pass, expression);
    case EXPRESSION_ORIGIN:
    case EXPRESSION_LENGTH:
        return evaluate_region(pass, expression);
    case EXPRESSION_SEGMENT_START:
        return evaluate_segment_start(pass, expression);
    default:
        break;
    }
    script_value result = expression->kind >= EXPRESSION_ADD ? evaluate_binary(pass, expression)
                                                             : evaluate_unary(pass, expression);
    return expression->is_constant ? make_literal(pass, result.value) : result;
}
