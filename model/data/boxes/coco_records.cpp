#include "model/data/boxes/coco_records.h"

#include "model/base/files.h"
#include "model/base/json.h"
#include "model/base/limits.h"
#include "model/base/table.h"

#include <cmath>

namespace moduscope {
namespace {

class CocoParser final : public nlohmann::json_sax<nlohmann::json> {
public:
    CocoParser(const Progress& progress, const std::function<void(const CocoRecord&)>& visit)
        : m_progress(progress)
        , m_visit(visit)
    {
    }

    bool null() override { return true; }
    bool binary(binary_t& /*bytes*/) override { return true; }
    bool boolean(bool value) override { return takeNumber(value ? 1 : 0); }
    bool number_integer(int64_t value) override { return takeWhole(value); }
    bool number_unsigned(uint64_t value) override { return takeWhole(value); }
    bool number_float(double value, const std::string& /*text*/) override
    {
        return std::abs(value) < 1e15 && value == std::floor(value) ? takeWhole(int64_t(value))
                                                                    : takeNumber(value);
    }

    bool string(std::string& text) override
    {
        if (m_depth == m_recordDepth && (m_key == "name" || m_key == "file_name"))
            m_record.name = text;
        else if (std::string* id = idField())
            *id = jsonText(OrderedJson(text));
        else if (const std::optional<double> number = numberIn(text))
            takeNumber(*number);
        return true;
    }

    bool key(std::string& text) override
    {
        if (m_depth == m_recordDepth)
            m_key = text;
        else if (m_depth == 1)
            m_record = {.list = text};
        return true;
    }

    bool start_array(size_t /*size*/) override
    {
        if (m_depth == 0)
            m_recordDepth = 2;
        return descend();
    }

    bool end_array() override { return m_depth-- > 0; }

    bool start_object(size_t /*size*/) override
    {
        if (m_depth + 1 == m_recordDepth) {
            m_record = {.list = std::move(m_record.list), .number = m_record.number + 1};
            m_key.clear();
        }
        return descend();
    }

    bool end_object() override
    {
        if (m_depth-- == m_recordDepth) {
            m_progress.throwIfCancelled();
            m_visit(m_record);
            m_key.clear();
        }
        return true;
    }

    bool parse_error(size_t /*position*/, const std::string& /*token*/,
                     const nlohmann::json::exception& error) override
    {
        fail("not valid JSON: ", toError(error).what());
    }

private:
    bool descend()
    {
        checkLimit(++m_depth, limit::depth, "levels", "its JSON");
        return true;
    }

    std::string* idField()
    {
        if (m_depth != m_recordDepth)
            return nullptr;
        return m_key == "id"         ? &m_record.id
            : m_key == "image_id"    ? &m_record.imageId
            : m_key == "category_id" ? &m_record.categoryId
                                     : nullptr;
    }

    template <typename Whole> bool takeWhole(Whole value)
    {
        if (std::string* id = idField())
            *id = std::to_string(value);
        return takeNumber(double(value));
    }

    bool takeNumber(double value)
    {
        if (m_depth == m_recordDepth + 1 && m_key == "bbox")
            m_record.box.push_back(value);
        if (m_depth != m_recordDepth)
            return true;
        if (m_key == "score")
            m_record.score = value;
        else if (m_key == "width")
            m_record.width = value;
        else if (m_key == "height")
            m_record.height = value;
        else if (m_key == "iscrowd")
            m_record.isCrowd = value != 0;
        return true;
    }

    const Progress& m_progress;
    const std::function<void(const CocoRecord&)>& m_visit;
    int m_depth = 0;
    int m_recordDepth = 3;
    std::string m_key;
    CocoRecord m_record;
};

} // namespace

void forEachCocoRecord(const std::filesystem::path& path, const Progress& progress,
                       const std::function<void(const CocoRecord&)>& visit)
{
    constexpr size_t largest = size_t{2} << 30;
    CocoParser parser(progress, visit);
    nlohmann::json::sax_parse(readText(path, largest), &parser);
}

} // namespace moduscope
