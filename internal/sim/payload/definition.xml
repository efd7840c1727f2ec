<?xml version="1.0" encoding="UTF-8"?>
<mavlinkcamera>
  <definition version="1"><model>simulated camera</model><vendor>mavgate</vendor></definition>
  <parameters>
    <parameter name="CAM_EXPMODE" type="uint8" default="0">
      <description>Exposure mode</description>
      <options>
        <option name="Auto" value="0"><exclusions><exclude>CAM_ISO</exclude></exclusions></option>
        <option name="Manual" value="1"><exclusions><exclude>CAM_EV</exclude></exclusions></option>
      </options>
    </parameter>
    <parameter name="CAM_ISO" type="uint32" default="100">
      <description>Sensitivity</description>
      <options>
        <option name="100" value="100"/><option name="400" value="400"/><option name="1600" value="1600"/>
      </options>
    </parameter>
    <parameter name="CAM_EV" type="float" default="0" min="-2" max="2" step="0.1">
      <description>Exposure compensation</description>
    </parameter>
    <parameter name="CAM_VIDRES" type="uint8" default="0">
      <description>Video resolution</description>
      <options>
        <option name="1080p" value="0"/>
        <option name="4K" value="1">
          <parameterranges>
            <parameterrange parameter="CAM_VIDFPS"><roption name="30" value="30"/></parameterrange>
          </parameterranges>
        </option>
      </options>
    </parameter>
    <parameter name="CAM_VIDFPS" type="int16" default="30">
      <description>Frames a second</description>
      <options><option name="30" value="30"/><option name="60" value="60"/></options>
    </parameter>
    <parameter name="CAM_TEMP" type="int8" default="0" readonly="1">
      <description>Sensor temperature</description>
    </parameter>
  </parameters>
</mavlinkcamera>
