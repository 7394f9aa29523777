/* docs/conventions.md gives the shape. */
#include "inspect/explain/call/call.h"

static void write_json_value(record_stream *out, const abi_value *value, lode_string type_text)
{
    stream_json_string(out, "type", type_text);
    stream_json_number(out, "size", value->type->size);
    stream_json_number(out, "alignment", value->type->alignment);
    stream_json_flag(out, "by_reference", value->is_by_reference);
    stream_open_list(out, "places");
    for (const abi_piece *piece = value->pieces; piece < value->pieces + value->piece_count;
         piece++) {
        stream_open_record(out, NULL);
        if (piece->reg == ABI_STACK)
            stream_json_number(out, "stack", piece->stack_offset);
        else
            stream_json_text(out, "register", call_piece_register(piece));
        if (value->is_also_integer)
            stream_json_text(out, "also", abi_get_register_name(value->duplicate_register, 8));
        stream_json_number(out, "offset", piece->offset);
        stream_json_number(out, "size", piece->size);
        stream_close_record(out);
    }
    stream_close_list(out);
}

static void write_json_registers(record_stream *out, const char *key, const abi_call *call,
                                 abi_registers set)
{
    stream_open_list(out, key);
    for (abi_register reg = ABI_RAX; reg < ABI_MM0; reg++) {
        if (set & ABI_BIT(reg))
            stream_json_text(out, "", abi_get_register_name(reg, call->convention->word_size));
    }
    stream_close_list(out);
}

static void write_json_call(record_stream *out, const abi_call *call)
{
    const abi_convention *convention = call->convention;
    stream_json_text(out, "abi", convention->name);
    stream_open_list(out, "arguments");
    for (size_t index = 0; index < call->argument_count; index++) {
        const abi_value *argument = &call->arguments[index];
        stream_open_record(out, NULL);
        stream_json_string(out, "name", argument->parameter->name);
        stream_json_flag(out, "variadic", argument->parameter->is_unnamed);
        write_json_value(out, argument, argument->parameter->type_text);
        stream_close_record(out);
    }
    stream_close_list(out);
    stream_open_record(out, "result");
    write_json_value(out, &call->result, call->prototype.result_text);
    stream_close_record(out);
    if (call->counts_vectors)
        stream_json_number(out, "al", call->vector_count);

    stream_open_record(out, "stack");
    stream_json_number(out, "alignment", call->stack_alignment);
    stream_json_number(out, "size", call->stack_size);
    stream_json_number(out, "shadow_space", convention->shadow_size);
    stream_json_number(out, "red_zone", convention->red_zone_size);
    stream_json_number(out, "callee_pops", call->popped_size);
    stream_close_record(out);
    write_json_registers(out, "callee_saved", call, convention->callee_saved);
    write_json_registers(out, "caller_saved", call, convention->scratch);
}

void call_write_json(record_stream *out, const abi_call *calls, size_t count)
{
    stream_open_record(out, NULL);
    stream_json_string(out, "function", calls->prototype.name);
    stream_json_string(out, "prototype", calls->prototype.text);
    stream_json_flag(out, "variadic", calls->prototype.type->is_variadic);
    stream_open_list(out, "conventions");
    for (size_t index = 0; index < count; index++) {
        stream_open_record(out, NULL);
        write_json_call(out, &calls[index]);
        stream_close_record(out);
    }
    stream_close_list(out);
    stream_close_record(out);
}
