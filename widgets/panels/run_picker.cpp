#include "widgets/panels/run_picker.h"

#include "model/document/convert.h"
#include "model/document/data_source.h"

#include <QComboBox>
#include <QHBoxLayout>
#include <QLabel>

namespace moduscope {

RunPicker::RunPicker(DataSource& source, QWidget* parent)
    : QWidget(parent)
{
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(6, 0, 6, 0);
    const auto addBox = [&](const QString& label, const char* name) {
        auto* box = new QComboBox;
        box->setObjectName(name);
        box->setAccessibleName(label);
        box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        layout->addWidget(new QLabel(label));
        layout->addWidget(box);
        return box;
    };
    QComboBox* device = addBox(tr("Device"), "device");
    QComboBox* precision = addBox(tr("Precision"), "precision");
    layout->addStretch();
    precision->setToolTip(tr("Applies to runs only. The weights stay as they are."));
    for (const Precision choice : {Precision::Full, Precision::BFloat16, Precision::Float16})
        precision->addItem(toQt(precisionName(choice)));

    const auto show = [&source, device, precision] {
        device->clear();
        for (const Device& choice : source.devices())
            device->addItem(toQt(choice.name));
        device->setCurrentText(toQt(source.runOptions().device.name));
        device->setToolTip(device->count() == 1 ? tr("No CUDA GPU was found.") : QString());
        precision->setCurrentText(toQt(precisionName(source.runOptions().precision)));
    };
    const auto choose = [&source, device, precision] {
        source.setRunOptions({{device->currentText().toStdString()},
                              precisionNamed(precision->currentText().toStdString())});
    };
    connect(&source, &DataSource::runOptionsChanged, this, show);
    connect(device, &QComboBox::activated, this, choose);
    connect(precision, &QComboBox::activated, this, choose);
    show();
}

} // namespace moduscope
