#include "model/formats/arrays/safetensors.h"

#include "model/base/files.h"
#include "model/base/json.h"
#include "model/base/mapped_file.h"
#include "model/core/torch_types.h"

#include <ATen/core/functional.h>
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
    {"F8_E4M3FNUZ", "float8_e4m3fnuz"},
    {"F8_E5M2FNUZ", "float8_e5m2fnuz"},
    {"F8_E8M0", "float8_e8m0fnu"},
    {"F4", "float4_e2m1fn_x2"},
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

SafetensorsHeader::Entry entryOf(const std::string& name, const nlohmann::json& json)
{
    const auto code = json.at("dtype").get<std::string>();
    const auto [begin, end] = json.at("data_offsets").get<std::array<uint64_t, 2>>();
    SafetensorsHeader::Entry entry{name, "uint8", json.at("shape").get<Shape>(), begin,
                                   end - begin};
    if (code == "F6_E2M3" || code == "F6_E3M2") {
        entry.shape = {int64_t(StoredTensor{name, entry.dtype, entry.shape}.byteCount() / 4 * 3)};
        entry.isRaw = true;
    } else if (const auto* dtype = std::ranges::find(dtypes, code, &Dtype::code);
               dtype != dtypes.end()) {
        entry.dtype = dtype->name;
    } else {
        fail("unknown dtype ", code);
    }
    if (code == "F4" && !entry.shape.empty())
        entry.shape.back() /= 2;
    if (begin > end || entry.size != StoredTensor{name, entry.dtype, entry.shape}.byteCount())
        fail("its offsets do not fit its shape");
    return entry;
}

void checkApart(std::vector<SafetensorsHeader::Entry>& tensors)
{
    std::ranges::sort(tensors, {},
                      [](const auto& entry) { return std::pair(entry.offset, entry.size); });
    const SafetensorsHeader::Entry* last = nullptr;
    for (const SafetensorsHeader::Entry& entry : tensors) {
        if (entry.size == 0)
            continue;
        if (last != nullptr && entry.offset < last->offset + last->size)
            fail("the file is damaged: ", inQuotes(last->name), " and ", inQuotes(entry.name),
                 " overlap");
        last = &entry;
    }
}

} // namespace

bool looksLikeSafetensors(std::string_view start)
{
    return start.size() > lengthBytes && start[lengthBytes] == '{'
        && start[lengthBytes - 1] == '\0';
}

SafetensorsHeader readSafetensorsHeader(const std::filesystem::path& path)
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

    SafetensorsHeader result;
    const uint64_t start = lengthBytes + length;
    for (const auto& item : header.items()) {
        if (item.key() == "__metadata__") {
            for (const auto& note : item.value().items())
                result.metadata[note.key()] = note.value().is_string()
                    ? note.value().get<std::string>()
                    : jsonText(note.value());
            continue;
        }
        SafetensorsHeader::Entry entry =
            inContext("the header is damaged at " + inQuotes(item.key()),
                      [&] { return entryOf(item.key(), item.value()); });
        if (entry.offset + entry.size > size - start)
            fail("the file is truncated or damaged: it lacks the values of ", inQuotes(item.key()));
        entry.offset += start;
        result.tensors.push_back(std::move(entry));
    }
    checkApart(result.tensors);
    return result;
}

TensorFile openSafetensors(const std::filesystem::path& path)
{
    SafetensorsHeader header = readSafetensorsHeader(path);
    std::ranges::sort(header.tensors, {}, &SafetensorsHeader::Entry::name);
    const auto stream = std::make_shared<std::ifstream>(openForReading(path));
    TensorFile file;
    for (const SafetensorsHeader::Entry& entry : header.tensors)
        file.tensors.push_back({.name = entry.name,
                                .dtype = entry.dtype,
                                .shape = entry.shape,
                                .readBytes = bytesOfFile(stream, entry.offset)});
    return file;
}

Strings writeSafetensorsHeader(const NamedTensors& tensors, std::ostream& stream,
                               const std::map<std::string, std::string>& metadata)
{
    std::vector<std::pair<std::string, at::Tensor>> ordered;
    for (const NamedTensor& tensor : tensors)
        ordered.emplace_back(tensor.name, tensor.value.torch());
    // The widest types go first, which keeps every tensor aligned.
    std::ranges::stable_sort(ordered, std::greater(),
                             [](const auto& entry) { return entry.second.element_size(); });

    nlohmann::json header = {{"__metadata__", metadata}};
    header["__metadata__"]["format"] = "pt";
    uint64_t offset = 0;
    for (const auto& [name, value] : ordered) {
        const auto* dtype = std::ranges::find(dtypes, dtypeName(value.scalar_type()), &Dtype::name);
        if (dtype == dtypes.end())
            fail("safetensors cannot hold the ", dtypeName(value.scalar_type()), " tensor ", name);
        if (header.contains(name))
            fail("two tensors have the name ", inQuotes(name));
        const uint64_t end = offset + value.numel() * value.element_size();
        Shape shape = value.sizes().vec();
        if (dtype->code == "F4" && !shape.empty())
            shape.back() *= 2;
        header[name] = {{"dtype", dtype->code}, {"shape", shape}, {"data_offsets", {offset, end}}};
        offset = end;
    }

    std::string text = jsonText(header);
    text.resize((text.size() + lengthBytes - 1) / lengthBytes * lengthBytes, ' ');
    const uint64_t length = text.size();
    stream.write(reinterpret_cast<const char*>(&length), lengthBytes) << text;
    return c10::fmap(ordered, [](const auto& entry) { return entry.first; });
}

void writeSafetensors(const NamedTensors& tensors, std::ostream& stream,
                      const std::map<std::string, std::string>& metadata, const Progress& progress)
{
    NamedTensors plain = tensors;
    std::map<std::string, Tensor> values;
    for (auto& [name, value] : plain) {
        value = value.torch().is_quantized() ? Tensor(value.torch().dequantize()) : value;
        values[name] = value;
    }
    int64_t done = 0;
    for (const std::string& name : writeSafetensorsHeader(plain, stream, metadata)) {
        progress.advance(done++, std::ssize(plain));
        const at::Tensor bytes = packed(values.at(name).torch());
        stream.write(static_cast<const char*>(bytes.const_data_ptr()),
                     std::streamsize(bytes.nbytes()));
        MappedFile::release(bytes.const_data_ptr(), bytes.nbytes());
    }
}

} // namespace moduscope
