#include "model/data/safetensors.h"

#include "model/core/torch_types.h"
#include "model/io/files.h"
#include "model/io/json.h"

#include <array>
#include <bit>

namespace moduscope {
namespace {

// A file is the length of its JSON header, the header, and the tensors' bytes without gaps.
static_assert(std::endian::native == std::endian::little);
constexpr uint64_t lengthBytes = sizeof(uint64_t);

struct Dtype {
    std::string_view code;
    std::string_view name;
};

constexpr auto dtypes = std::to_array<Dtype>({
    {"F64", "float64"},
    {"F32", "float32"},
    {"F16", "float16"},
    {"BF16", "bfloat16"},
    {"F8_E4M3", "float8_e4m3fn"},
    {"F8_E5M2", "float8_e5m2"},
    {"C64", "complex64"},
    {"I64", "int64"},
    {"I32", "int32"},
    {"I16", "int16"},
    {"I8", "int8"},
    {"U64", "uint64"},
    {"U32", "uint32"},
    {"U16", "uint16"},
    {"U8", "uint8"},
    {"BOOL", "bool"},
});

} // namespace

bool looksLikeSafetensors(std::string_view start)
{
    return start.size() > lengthBytes && start[lengthBytes] == '{'
        && start[lengthBytes - 1] == '\0';
}

TensorFile openSafetensors(const std::filesystem::path& path)
{
    constexpr uint64_t longestHeader = 100'000'000;
    const auto stream = std::make_shared<std::ifstream>(openForReading(path));
    const uint64_t size = std::filesystem::file_size(path);
    uint64_t length = 0;
    bytesOfFile(stream, 0)(0, {reinterpret_cast<char*>(&length), lengthBytes});
    if (length > std::min(longestHeader, size - lengthBytes))
        fail("the file is truncated or has a damaged header");
    std::string text(length, '\0');
    bytesOfFile(stream, lengthBytes)(0, text);
    const auto header = parseJson<nlohmann::json>(text);

    TensorFile file;
    for (const auto& item : header.items()) {
        if (item.key() == "__metadata__")
            continue;
        const auto code = item.value().at("dtype").get<std::string>();
        const auto* dtype = std::ranges::find(dtypes, code, &Dtype::code);
        if (dtype == dtypes.end())
            fail(inQuotes(item.key()), " has the unknown dtype ", code);
        const auto [begin, end] = item.value().at("data_offsets").get<std::array<uint64_t, 2>>();
        StoredTensor tensor{item.key(), std::string(dtype->name),
                            item.value().at("shape").get<Shape>()};
        if (begin > end || end > size - lengthBytes - length || end - begin != tensor.byteCount())
            fail("the file is truncated or damaged: it lacks the values of ", inQuotes(item.key()));
        tensor.readBytes = bytesOfFile(stream, lengthBytes + length + begin);
        file.tensors.push_back(std::move(tensor));
    }
    return file;
}

void writeSafetensors(const NamedTensors& tensors, std::ostream& stream)
{
    std::vector<std::pair<std::string, at::Tensor>> ordered;
    for (const NamedTensor& tensor : tensors) {
        const at::Tensor& value = tensor.value.torch();
        ordered.emplace_back(tensor.name, value.is_quantized() ? value.dequantize() : value);
    }
    // The widest types go first, which keeps every tensor aligned.
    std::ranges::stable_sort(ordered, std::greater(),
                             [](const auto& entry) { return entry.second.element_size(); });

    nlohmann::json header = {{"__metadata__", {{"format", "pt"}}}};
    uint64_t offset = 0;
    for (const auto& [name, value] : ordered) {
        const auto* dtype = std::ranges::find(dtypes, dtypeName(value.scalar_type()), &Dtype::name);
        if (dtype == dtypes.end())
            fail("safetensors cannot hold the ", dtypeName(value.scalar_type()), " tensor ", name);
        if (header.contains(name))
            fail("two tensors have the name ", inQuotes(name));
        const uint64_t end = offset + value.numel() * value.element_size();
        header[name] = {{"dtype", dtype->code},
                        {"shape", value.sizes().vec()},
                        {"data_offsets", {offset, end}}};
        offset = end;
    }

    std::string text = jsonText(header);
    text.resize((text.size() + lengthBytes - 1) / lengthBytes * lengthBytes, ' ');
    const uint64_t length = text.size();
    stream.write(reinterpret_cast<const char*>(&length), lengthBytes) << text;
    for (const auto& entry : ordered) {
        const at::Tensor bytes = packed(entry.second);
        stream.write(static_cast<const char*>(bytes.const_data_ptr()),
                     std::streamsize(bytes.nbytes()));
    }
}

} // namespace moduscope
