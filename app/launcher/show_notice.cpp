// Shows why the window cannot start. It is a program of its own because the window needs LibTorch.

#include "app/gui/desktop_identity.h"

#include <QApplication>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLabel>
#include <QVBoxLayout>

int main(int argc, char** argv)
{
    constexpr int badInput = 2;
    constexpr int columns = 90;
    const QApplication application(argc, argv);
    moduscope::setDesktopIdentity();

    // Not a QMessageBox, which is so narrow that it would break the commands to be copied.
    QDialog dialog;
    dialog.setWindowTitle(QDialog::tr("Moduscope cannot start"));
    auto* text = new QLabel;
    text->setTextFormat(Qt::PlainText);
    text->setText(QApplication::arguments().value(1));
    text->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    text->setWordWrap(true);
    text->setMinimumWidth(columns * text->fontMetrics().averageCharWidth());
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    auto* layout = new QVBoxLayout(&dialog);
    layout->addWidget(text);
    layout->addWidget(buttons);
    dialog.exec();
    return badInput;
}
