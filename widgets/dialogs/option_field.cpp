#include "widgets/dialogs/option_field.h"

#include "model/document/convert.h"
#include "widgets/common/fields.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileInfo>
#include <QFormLayout>
#include <QLineEdit>

namespace moduscope {
namespace {

OptionField pathField(QLineEdit* line, const OptionSpec& spec)
{
    const auto ask = [line, title = toQt(spec.help),
                      isData = spec.form == OptionSpec::Form::Data](const PathCallback& picked) {
        if (isData && QFileInfo(pathIn(*line)).isDir())
            askForFolder(line->window(), title, picked);
        else
            askForFile(line->window(), title, isData ? QString() : modelFileFilter(), picked);
    };
    return {withBrowseButton(line, ask), [line] {
                // A recipe is replayed from other folders.
                const QString path = pathIn(*line);
                return path.isEmpty() ? "" : toPath(QFileInfo(path).absoluteFilePath()).string();
            }};
}

OptionField makeOptionField(const OptionSpec& spec, const std::function<void()>& onChanged)
{
    if (const bool* flag = std::get_if<bool>(&spec.initial)) {
        auto* box = new QCheckBox(toQt(spec.help));
        box->setObjectName(toQt(spec.name));
        box->setChecked(*flag);
        QObject::connect(box, &QCheckBox::toggled, box, onChanged);
        return {box, [box] { return box->isChecked(); }};
    }
    const QString initial =
        toQt(std::visit([](const auto& value) { return concat(value); }, spec.initial));
    if (!spec.choices.empty()) {
        auto* box = new QComboBox;
        box->setObjectName(toQt(spec.name));
        for (size_t choice = 0; choice < spec.choices.size(); ++choice) {
            if (const std::string& title =
                    (spec.choiceTitles.empty() ? spec.choices : spec.choiceTitles)[choice];
                !title.empty())
                box->addItem(toQt(title), toQt(spec.choices[choice]));
        }
        box->setCurrentIndex(box->findData(initial));
        QObject::connect(box, &QComboBox::currentIndexChanged, box, onChanged);
        return {box, [box] { return box->currentData().toString().toStdString(); }};
    }
    QLineEdit* line = newField(spec.name.c_str());
    line->setText(initial);
    QObject::connect(line, &QLineEdit::textChanged, line, onChanged);
    if (spec.isPath())
        return pathField(line, spec);
    if (std::holds_alternative<std::string>(spec.initial))
        return {line, [line] { return line->text().trimmed().toStdString(); }};
    return {line, [line, name = spec.name] {
                // As in Python, whatever the locale; "1,500" is refused rather than guessed at.
                bool isNumber = false;
                const double number = line->text().toDouble(&isNumber);
                if (!isNumber)
                    fail(inQuotes(name), " must be a number such as 0.5 or 1e-3");
                return number;
            }};
}

} // namespace

std::vector<OptionField> addOptionRows(QFormLayout& form, QFormLayout& rare,
                                       const Transform& transform,
                                       const std::function<void()>& onChanged)
{
    std::vector<OptionField> fields;
    for (const OptionSpec& spec : transform.options) {
        fields.push_back(makeOptionField(spec, onChanged));
        (spec.isRare ? rare : form)
            .addRow(std::holds_alternative<bool>(spec.initial) ? QString() : toQt(spec.help),
                    fields.back().widget);
    }
    return fields;
}

std::map<std::string, OptionValue> readOptions(const Transform& transform,
                                               const std::vector<OptionField>& fields)
{
    std::map<std::string, OptionValue> options;
    for (size_t i = 0; i < fields.size(); ++i) {
        const OptionSpec& spec = transform.options[i];
        if (OptionValue value = fields[i].read(); spec.required || value != spec.initial)
            options[spec.name] = std::move(value);
    }
    return options;
}

} // namespace moduscope
